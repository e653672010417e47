// Diagnostics and accuracy.

const DASHES = ["solid", "dash", "dot", "dashdot"];

function tally(values) {
  const counts = new Map();
  values.forEach((value) => counts.set(value, (counts.get(value) ?? 0) + 1));
  const x = [...counts.keys()].sort((a, b) => a - b);
  return { x, y: x.map((value) => counts.get(value)) };
}

function guide(axis, value, text) {
  const span = axis === "x" ? { x0: value, x1: value, y0: 0, y1: 1, yref: "paper" } : { y0: value, y1: value, x0: 0, x1: 1, xref: "paper" };
  const label = { text, textposition: "end", textangle: 0, xanchor: "right", font: { color: "#d55e00" } };
  return { shapes: [{ type: "line", line: { color: "#d55e00", dash: "dash" }, label, ...span }] };
}

function drawDiagnostics(holder, network) {
  holder.replaceChildren();
  const found = network.record?.diagnostics ?? {};
  const degrees = network.degree.filter((degree) => degree > 0);
  if (degrees.length) {
    const isWide = degrees.some((degree) => degree > 30);
    const scale = isWide ? { type: "log", dtick: "D2" } : {};
    const trace = { ...tally(degrees), ...(isWide ? { mode: "markers" } : { type: "bar" }) };
    chart(holder, "degrees", "Degree distribution", { text: "degree", ...scale }, { text: "genes", ...scale }, [trace]);
  }
  if (found.edge_counts?.length > 1 && found.edges_per_order.largest > 0) {
    const title = `Edges by gene order: variation ratio ${found.variation_ratio.toFixed(4)}`;
    const counts = { x: upTo(found.edge_counts.length).map((order) => order + 1), y: found.edge_counts, mode: "markers", marker: { size: 4 } };
    chart(holder, "orders", title, { text: "gene order" }, { text: "edges" }, [counts]);
    const shares = { type: "bar", x: found.case_2_histogram.map((_, bin) => (bin + 0.5) / found.case_2_histogram.length), y: found.case_2_histogram };
    const cases = `Case 2: ${whole(found.case_2)} edges in some orders (case 1, in all: ${whole(found.case_1)})`;
    chart(holder, "case-2", cases, { text: "share of orders that keep the edge", range: [0, 1] }, { text: "edges", rangemode: "nonnegative" }, [shares]);
  }
  if (found.scale_free_fit) {
    const name = "power" in found ? "power" : "midpoint";
    const series = (value) => [{ x: found.scale_free_fit.map((fit) => fit.parameter), y: found.scale_free_fit.map(value), mode: "lines+markers" }];
    const fit = series((fit) => -Math.sign(fit.slope) * fit.r_squared);
    chart(holder, "scale-free-fit", `Scale-free fit: ${name} ${found[name]} is used`, { text: name }, { text: "signed R²" }, fit, guide("y", 0.85, "0.85"));
    chart(holder, "connectivity", "Mean connectivity", { text: name }, { text: "mean connectivity", type: "log" }, series((fit) => fit.mean_k));
  }
  if (found.path?.length) {
    const path = { x: found.path.map((step) => step.lambda), y: found.path.map((step) => step.ebic), mode: "lines+markers" };
    chart(holder, "penalty", "Choice of the penalty", { text: "penalty" }, { text: "extended BIC" }, [path], guide("x", found.lambda, "chosen"));
  }
  for (const [key, title] of [["null", "What shuffled data give"], ["empirical_null", "The fitted null"]]) {
    if (!found[key]) continue;
    const points = found[key].tail.filter(([, chance]) => chance > 1e-14);
    const tail = { x: points.map(([value]) => value), y: points.map(([, chance]) => chance), mode: "lines" };
    const chance = { text: "chance of at least that", type: "log", exponentformat: "power" };
    chart(holder, key.replace("_", "-"), title, { text: found[key].statistic }, chance, [tail], guide("x", found[key].cut, "cut"));
  }
  return holder.childElementCount > 0;
}

function drawAccuracy(networks, direction) {
  const scores = (network) => network.accuracy[direction].scores;
  const measures = { pairs: "pairs", true_pairs: "true", chance: "chance", auroc: "AUROC", average_precision: "average precision", early_precision: "early precision" };
  table(byId("accuracy-table"), networks, [
    { name: "network", value: (network) => network.label },
    ...Object.entries(measures).map(([key, name]) => ({ name, value: (network) => scores(network)[key] })),
    ...["tp", "fp", "ppv", "f1"].map((key) => ({ name: key.toUpperCase(), value: (network) => scores(network).cut[key] })),
  ]);
  const holder = byId("accuracy-figures");
  holder.replaceChildren();
  const curves = (x, y) =>
    networks.map((network, at) => {
      const curve = network.accuracy[direction];
      const start = x === "fpr" ? [0] : [];
      // The last point takes in all pairs that are not listed; a line to it is true of the ROC curve only.
      const values = (key) => [...start, ...curve[key].slice(0, x === "fpr" ? undefined : -1)];
      return { name: plain(network.label), mode: "lines", x: values(x), y: values(y), line: { color: COLOURS[at % COLOURS.length], dash: DASHES[at % DASHES.length] } };
    });
  const chance = (y) => ({ x: [0, 1], y, mode: "lines", line: { color: GREY, width: 1 }, showlegend: false, hoverinfo: "skip" });
  const unit = (text) => ({ text, range: [0, 1.02] });
  chart(holder, "roc", "ROC curve", unit("false positive rate"), unit("true positive rate"), [...curves("fpr", "tpr"), chance([0, 1])]);
  chart(holder, "precision-recall", "Precision and recall", unit("recall"), unit("precision"), [...curves("tpr", "ppv"), chance(Array(2).fill(scores(networks[0]).chance))]);
  for (const key of ["auroc", "ppv", "f1"]) {
    chart(holder, key, `${key.toUpperCase()} by number of edges`, { text: "edges", type: "log", dtick: 1 }, { text: key.toUpperCase() }, curves("edges", key));
  }
  const counts = (network) => {
    const own = networkRows(network).map((edge) => network.classes[edge]);
    return CLASSES.map((_, kind) => own.filter((digit) => Number(digit) === kind).length);
  };
  const bars = networks.map((network) => ({ type: "bar", name: plain(network.label), x: CLASSES, y: counts(network) }));
  chart(holder, "classes", "Edges by their relation to the reference", {}, { text: "edges" }, bars, { bargap: 0.25 });
}
