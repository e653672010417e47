// The page: its state, its tables and its controls.

const networks = JSON.parse(byId("data").textContent);
const networkPlot = figure(byId("network-holder"), "network", 680);
let current = networks[0];

function searched() {
  const wanted = byId("search").value;
  const exact = current.genes.indexOf(wanted);
  return exact >= 0 || !wanted.trim() ? exact : current.genes.findIndex((name) => name.toLowerCase() === wanted.trim().toLowerCase());
}

function pick(name) {
  byId("search").value = name;
  byId("drawing").scrollIntoView();
  search();
}

async function redraw() {
  const [gene, count, wanted] = [searched(), Number(byId("slider").value), byId("search").value.trim()];
  const view = gene >= 0 ? neighbourhood(current, gene) : overview(current, count);
  byId("edge-count").textContent = whole(count);
  byId("slider").disabled = gene >= 0;
  byId("caption").textContent = gene < 0 && wanted ? `No gene here is called “${wanted}”. ${view.caption}` : view.caption;
  await drawNetwork(networkPlot, current, view, byId("colour").value, byId("by-class").checked);
  networkPlot.removeAllListeners("plotly_click");
  networkPlot.on("plotly_click", ({ points }) => pick(current.genes[points[0].customdata]));
}

function listEdges() {
  const gene = searched();
  const name = (number) => current.genes[number] ?? "";
  const own = ({ name: heading, genes, values }) => ({ name: heading, value: (edge) => (genes ? name(values[edge]) : values[edge]) });
  table(byId("edges"), upTo(current.source.length).filter((edge) => gene < 0 || touches(current, edge, gene)), [
    { name: "rank", value: (edge) => edge + 1 },
    { name: "source", value: (edge) => name(current.source[edge]), onPick: pick },
    { name: "target", value: (edge) => name(current.target[edge]), onPick: pick },
    { name: "score", value: (edge) => current.score[edge] },
    { name: "sign", value: (edge) => ["−", "?", "+"][signOf(current, edge) + 1] },
    { name: "directed", value: (edge) => (isDirected(current, edge) ? "yes" : "no") },
    ...current.columns.map(own),
    ...(current.classes ? [{ name: "reference", value: (edge) => CLASSES[current.classes[edge]] }] : []),
  ]);
}

function search() {
  const wanted = byId("search").value.trim().toLowerCase();
  const matches = wanted ? current.genes.filter((name) => name.toLowerCase().includes(wanted)).slice(0, 20) : [];
  byId("suggestions").replaceChildren(...matches.map((value) => element("option", { value })));
  listEdges();
  return redraw();
}

function listGenes() {
  const hubs = upTo(current.genes.length).filter((gene) => current.degree[gene] > 0).sort((a, b) => current.degree[b] - current.degree[a]);
  const regulators = new Set(current.regulators);
  table(byId("hubs"), hubs, [
    { name: "gene", value: (gene) => current.genes[gene], onPick: pick },
    { name: "degree", value: (gene) => current.degree[gene] },
    { name: "module", value: (gene) => current.module[gene] },
    ...(regulators.size ? [{ name: "regulator", value: (gene) => (regulators.has(gene) ? "yes" : "no") }] : []),
  ]);
  const members = [];
  hubs.forEach((gene) => (members[current.module[gene]] ??= []).push(current.genes[gene]));
  table(byId("modules"), upTo(members.length).filter((module) => module > 0 && members[module]), [
    { name: "module", value: (module) => module },
    { name: "genes", value: (module) => members[module].length },
    { name: "best connected", value: (module) => members[module].slice(0, 4).join(", ") },
  ]);
}

function explain() {
  const record = current.record ?? {};
  const options = Object.entries(record.options ?? {}).filter(([, value]) => value !== null && value !== false && value.length !== 0);
  const entries = {
    Read: record.input && [`${record.input.path}: ${whole(record.input.genes)} genes × ${whole(record.input.samples)} samples`, record.input.checksum],
    "What was done": record.notes,
    "Set aside": record.set_aside?.map(({ reason, genes }) => `${reason}: ${genes.slice(0, 200).join(", ")}${genes.length > 200 ? ", …" : ""}`),
    Command: record.command && [element("code", {}, record.command)],
    Options: options.length && [options.map(([name, value]) => `${name} = ${value}`).join("; ")],
    Cite: record.citation ? [`${record.method}: ${record.citation}`, `regweave ${record.version}`] : ["No run record lies beside this network, so its method is not known."],
  };
  const filled = Object.entries(entries).filter(([, lines]) => lines?.length);
  byId("provenance").replaceChildren(...filled.flatMap(([name, lines]) => [element("dt", {}, name), ...lines.filter(Boolean).map((line) => element("dd", {}, line))]));
  byId("reasons").replaceChildren(...(record.notes ?? ["The file lists no edge."]).map((note) => element("li", {}, note)));
}

async function show() {
  const isEmpty = current.total === 0;
  const size = `${whole(current.own)} edges on ${whole(current.degree.filter((degree) => degree > 0).length)} genes`;
  const ranked = `A ranking of ${whole(current.total)} pairs. Degrees and modules are those of the best ${size}.`;
  const cut = current.total > current.source.length ? ` The table holds the best ${whole(current.source.length)} of ${whole(current.total)} rows.` : "";
  byId("title").textContent = document.title = current.label;
  byId("headline").textContent = (current.ranking && current.own < current.total ? ranked : `${size}.`) + cut;
  byId("empty").hidden = !isEmpty;
  byId("drawing").hidden = byId("tables").hidden = isEmpty;
  byId("class-choice").hidden = !current.classes;
  explain();
  if (!isEmpty) {
    Object.assign(byId("slider"), { max: current.drawn, value: Math.min(current.drawn, current.own || current.drawn) });
    listGenes();
    await search();
  }
  byId("diagnosis").hidden = false;
  byId("diagnosis").hidden = !drawDiagnostics(byId("diagnostics"), current);
}

// The share of pairs that two networks have in common, among those that either has.
function compareNetworks() {
  const pairsOf = (network) => {
    const pair = (edge) => JSON.stringify([network.genes[network.source[edge]], network.genes[network.target[edge]]].sort());
    return new Set(networkRows(network).map(pair));
  };
  const pairs = networks.map(pairsOf);
  const overlap = (a, b) => {
    const shared = [...pairs[a]].filter((pair) => pairs[b].has(pair)).length;
    return shared / Math.max(1, pairs[a].size + pairs[b].size - shared);
  };
  const overlaps = pairs.map((_, a) => pairs.map((_, b) => overlap(a, b)));
  table(byId("comparison-table"), upTo(networks.length), [
    { name: "network", value: (at) => `${at + 1}. ${networks[at].label}` },
    ...(networks[0].record?.seconds ? [{ name: "seconds", value: (at) => networks[at].record.seconds }] : []),
    { name: "edges", value: (at) => networks[at].own },
    ...networks.map((_, other) => ({ name: `overlap with ${other + 1}`, value: (at) => overlaps[at][other] })),
  ]);
}

async function start() {
  byId("network-choice").append(...networks.map((network, value) => element("option", { value }, network.label)));
  byId("chooser").hidden = byId("comparison").hidden = networks.length < 2;
  byId("accuracy").hidden = !current.accuracy;
  byId("network-choice").onchange = ({ target }) => {
    current = networks[target.value];
    show();
  };
  byId("search").oninput = search;
  byId("slider").oninput = byId("colour").onchange = byId("by-class").onchange = redraw;
  byId("direction").onchange = () => drawAccuracy(networks, byId("direction").value);
  await show();
  if (networks.length > 1) compareNetworks();
  if (current.accuracy) drawAccuracy(networks, byId("direction").value);
  document.body.dataset.ready = "true";
}

start();
