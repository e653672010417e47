// The drawing of a network, or of one gene with its neighbours.

const MOST_NEIGHBOURS = 60;
const SIGNS = [
  { name: "negative", color: "#d55e00", dash: "dot" },
  { name: "sign unknown", color: "#8c9399", dash: "dash" },
  { name: "positive", color: "#6b7c8a", dash: "solid" },
];
const CLASS_STYLES = [
  { color: "#0072b2", dash: "solid" },
  { color: "#009e73", dash: "dash" },
  { color: "#e69f00", dash: "dashdot" },
  { color: "#9aa1a7", dash: "dot" },
].map((style, at) => ({ ...style, name: CLASSES[at] }));

const signOf = (network, edge) => (Number(network.kind[edge]) % 3) - 1;
const isDirected = (network, edge) => Number(network.kind[edge]) >= 3;
const touches = (network, edge, gene) => network.source[edge] === gene || network.target[edge] === gene;

// The best edges at their places in the layout.
function overview(network, count) {
  const all = new Map(network.places.map(([gene, x, y]) => [gene, [x, y]]));
  const edges = upTo(count);
  const places = new Map(edges.flatMap((edge) => [network.source[edge], network.target[edge]]).map((gene) => [gene, all.get(gene)]));
  const what = count < network.total ? `The best ${whole(count)} of ${whole(network.total)} edges` : `All ${whole(count)} edges`;
  return { edges, places, caption: `${what}, on ${whole(places.size)} genes. Drag to zoom, double-click to zoom out, click a gene for its neighbours.` };
}

// One gene in the middle of its best neighbours, with the edges among them.
function neighbourhood(network, gene) {
  const inNetwork = networkRows(network);
  const other = (edge) => network.source[edge] + network.target[edge] - gene;
  let own = inNetwork.filter((edge) => touches(network, edge, gene));
  const isBelowCut = own.length === 0;
  if (isBelowCut) own = upTo(network.source.length).filter((edge) => touches(network, edge, gene)).slice(0, 10);
  const all = [...new Set(own.map(other))].filter((neighbour) => neighbour !== gene);
  const ring = all.slice(0, MOST_NEIGHBOURS).sort((a, b) => network.module[a] - network.module[b]);
  const onRing = (neighbour, at) => [neighbour, [1.4 * Math.sin((2 * Math.PI * at) / ring.length), Math.cos((2 * Math.PI * at) / ring.length)]];
  const places = new Map([[gene, [0, 0]], ...ring.map(onRing)]);
  const isInside = (edge) => places.has(network.source[edge]) && places.has(network.target[edge]);
  const among = inNetwork.filter((edge) => isInside(edge) && !touches(network, edge, gene)).slice(0, 2 * ring.length);
  const count = all.length > ring.length ? `the best ${ring.length} of its ${whole(all.length)}` : `its ${all.length}`;
  const caption = `${network.genes[gene]} and ${count} neighbours${isBelowCut && own.length ? ", all below the cut" : ""}. Clear the search to see the network.`;
  return { edges: [...own.filter(isInside), ...among], places, caption, focus: gene };
}

function nodeSize(network, view, gene) {
  const base = view.places.size <= 130 ? 11 : view.places.size <= 500 ? 7 : 5;
  view.largest ??= Math.max(1, ...[...view.places.keys()].map((other) => network.degree[other]));
  return base * (1 + 1.3 * Math.sqrt(network.degree[gene] / view.largest)) + (gene === view.focus ? 8 : 0);
}

function edgeTraces(network, view, byClass) {
  const styleOf = (edge) => (byClass ? Number(network.classes[edge]) : signOf(network, edge) + 1);
  const isDense = view.edges.length > 400;
  return (byClass ? CLASS_STYLES : SIGNS).flatMap(({ name, color, dash }, style) => {
    const edges = view.edges.filter((edge) => styleOf(edge) === style);
    const ends = (axis) => edges.flatMap((edge) => [view.places.get(network.source[edge])[axis], view.places.get(network.target[edge])[axis], null]);
    const atTarget = (value, otherwise) => edges.flatMap((edge) => [otherwise, value(edge), otherwise]);
    const marker = {
      color,
      symbol: "arrow",
      angleref: "previous",
      size: atTarget((edge) => (isDirected(network, edge) ? (isDense ? 7 : 11) : 0), 0),
      standoff: atTarget((edge) => nodeSize(network, view, network.target[edge]) / 2, 0),
      line: { width: 0 },
      opacity: 1,
    };
    const mode = edges.some((edge) => isDirected(network, edge)) ? "lines+markers" : "lines";
    const line = { color, dash, width: isDense ? 0.8 : 1.5 };
    return edges.length ? [{ name, mode, x: ends(0), y: ends(1), line, marker, opacity: isDense ? 0.7 : 1, hoverinfo: "skip" }] : [];
  });
}

function nodeTraces(network, view, colourBy) {
  const genes = [...view.places.keys()];
  const regulators = new Set(network.regulators);
  // The colours go to the modules that are largest in this view.
  const sizes = new Map();
  genes.forEach((gene) => sizes.set(network.module[gene], (sizes.get(network.module[gene]) ?? 0) + 1));
  const coloured = [...sizes.keys()].filter((module) => module > 0).sort((a, b) => sizes.get(b) - sizes.get(a) || a - b).slice(0, COLOURS.length).sort((a, b) => a - b);
  const colours =
    colourBy === "degree"
      ? { color: genes.map((gene) => network.degree[gene]), colorscale: "Viridis", colorbar: { title: { text: "degree" }, thickness: 12, len: 0.5 } }
      : { color: genes.map((gene) => COLOURS[coloured.indexOf(network.module[gene])] ?? GREY) };
  const nodes = {
    mode: "markers",
    showlegend: false,
    x: genes.map((gene) => view.places.get(gene)[0]),
    y: genes.map((gene) => view.places.get(gene)[1]),
    customdata: genes,
    hoverinfo: "text",
    hovertext: genes.map((gene) => `${plain(network.genes[gene])}<br>degree ${network.degree[gene]}, module ${network.module[gene] || "none"}`),
    marker: {
      ...colours,
      opacity: 1,
      size: genes.map((gene) => nodeSize(network, view, gene)),
      symbol: genes.map((gene) => (regulators.has(gene) ? "diamond" : "circle")),
      line: { width: 1, color: genes.map((gene) => (regulators.has(gene) ? "#1d2327" : "#ffffff")) },
    },
  };
  const key = (name, marker) => ({ name, mode: "markers", x: [null], y: [null], marker: { size: 11, ...marker } });
  const keys = colourBy === "degree" ? [] : coloured.map((module, at) => key(`module ${module}`, { color: COLOURS[at] }));
  if (colourBy !== "degree" && sizes.size > coloured.length) keys.push(key("other", { color: GREY }));
  if (regulators.size) keys.push(key("regulator", { symbol: "diamond", color: "#ffffff", line: { width: 1, color: "#1d2327" } }));
  return [...keys, nodes];
}

// Names for as many of the genes in sight as fit without touching, the best connected first.
function labels(network, view, plot) {
  const { xaxis, yaxis, margin } = plot.layout;
  const [width, height] = [plot.clientWidth - margin.l - margin.r, plot.clientHeight - margin.t - margin.b - 40];
  const pixel = (value, { range }, length) => ((value - range[0]) / (range[1] - range[0])) * length;
  const inSight = [...view.places].map(([gene, [x, y]]) => ({ gene, x: pixel(x, xaxis, width), y: pixel(y, yaxis, height) })).filter(({ x, y }) => x >= 0 && x <= width && y >= 0 && y <= height);
  inSight.sort((a, b) => (b.gene === view.focus) - (a.gene === view.focus) || network.degree[b.gene] - network.degree[a.gene]);
  const size = inSight.length <= 130 ? 12 : 11;
  const placed = [];
  for (const { gene, x, y } of inSight) {
    if (placed.length >= (inSight.length <= 200 ? 200 : 45)) break;
    const half = 0.34 * size * Math.min(network.genes[gene].length, 24) + 2;
    const reach = nodeSize(network, view, gene) / 2 + 0.6 * size;
    const isFree = (shift) => placed.every((other) => Math.abs(other.x - x) > other.half + half || Math.abs(other.y - y - shift) > size + 2);
    const hidesNoGene = (shift) => inSight.every((other) => Math.abs(other.x - x) > half + 4 || Math.abs(other.y - y - shift) > size - 1);
    const shifts = [reach, -reach].filter(isFree);
    const shift = shifts.find(hidesNoGene) ?? shifts[0];
    if (shift !== undefined) placed.push({ gene, x, y: y + shift, half, shift });
  }
  return placed.map(({ gene, shift }) => {
    const [[x, y], name] = [view.places.get(gene), network.genes[gene]];
    const text = plain(name.length > 24 ? `${name.slice(0, 23)}…` : name);
    return { x, y, text, yshift: shift, showarrow: false, font: { size }, bgcolor: "rgba(255,255,255,0.65)", borderpad: 0 };
  });
}

async function drawNetwork(plot, network, view, colourBy, byClass) {
  const range = (axis) => {
    const values = [...view.places.values()].map((place) => place[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return [low - 0.06 * (high - low) - 0.1, high + 0.06 * (high - low) + 0.1];
  };
  const layout = {
    font: FONT,
    hovermode: "closest",
    margin: { l: 10, r: 10, t: 10, b: 10 },
    xaxis: { visible: false, range: range(0) },
    yaxis: { visible: false, range: range(1) },
    showlegend: true,
    legend: { orientation: "h", x: 0.5, xanchor: "center", y: 0, yanchor: "top", itemclick: false, itemdoubleclick: false, font: { size: 12 } },
  };
  layout.annotations = labels(network, view, { layout, clientWidth: plot.clientWidth, clientHeight: plot.clientHeight });
  await Plotly.react(plot, [...edgeTraces(network, view, byClass), ...nodeTraces(network, view, colourBy)], layout, { ...PLOT_CONFIG, doubleClick: "autosize" });
  plot.removeAllListeners("plotly_relayout");
  plot.on("plotly_relayout", (change) => "annotations" in change || Plotly.relayout(plot, { annotations: labels(network, view, plot) }));
}
