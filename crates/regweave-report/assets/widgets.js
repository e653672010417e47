// Elements, tables and figures. Text reaches the page through textContent, and Plotly through plain().

// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#333333"];
const GREY = "#c3c8cd";
const CLASSES = ["known", "shared regulator", "indirect", "new"];
const ROWS_PER_PAGE = 100;

const byId = (id) => document.getElementById(id);
const upTo = (count) => Array.from({ length: count }, (_, at) => at);
// The rows of the listed edges that count as the network.
const networkRows = (network) => upTo(network.counts.length).filter((edge) => network.counts[edge] === "1");
const whole = (count) => count.toLocaleString("en-US");

// Plotly reads tags and entities in any text that it shows.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shown(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  return Math.abs(value) < 1e-3 ? value.toExponential(2) : value.toPrecision(4).replace(/(\.\d*?[1-9])0+$/, "$1");
}

// A sortable table. Each column has a name and a function from a row to its value; `onPick` makes it clickable.
function table(holder, rows, columns) {
  let limit = ROWS_PER_PAGE;
  const body = element("tbody");
  const footer = element("p", { className: "caption" });
  const isNumber = (column) => rows.length > 0 && typeof column.value(rows[0]) === "number";
  const fill = () => {
    const cell = (row, column) => {
      const className = column.onPick ? "gene" : isNumber(column) ? "number" : "";
      return element("td", { className, onclick: () => column.onPick?.(column.value(row)) }, shown(column.value(row)));
    };
    body.replaceChildren(...rows.slice(0, limit).map((row) => element("tr", {}, ...columns.map((column) => cell(row, column)))));
    const more = () => {
      limit *= 4;
      fill();
    };
    footer.replaceChildren(...(rows.length > limit ? [`${whole(limit)} of ${whole(rows.length)} rows `, element("button", { onclick: more }, "Show more")] : []));
  };
  const headings = columns.map((column) => {
    const heading = element("th", { className: isNumber(column) ? "number" : "", tabIndex: 0 }, column.name);
    heading.onclick = () => {
      const ascending = heading.ariaSort ? heading.ariaSort !== "ascending" : !isNumber(column);
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = ascending ? "ascending" : "descending";
      const keyed = rows.map((row) => [column.value(row), row]);
      keyed.sort(([a], [b]) => (ascending ? 1 : -1) * (a < b ? -1 : a > b ? 1 : 0));
      rows = keyed.map(([, row]) => row);
      fill();
    };
    heading.onkeydown = (event) => event.key === "Enter" && heading.click();
    return heading;
  });
  fill();
  const head = element("thead", {}, element("tr", {}, ...headings));
  holder.replaceChildren(element("div", { className: "scroll" }, element("table", {}, head, body)), footer);
}

const PLOT_CONFIG = { displaylogo: false, responsive: true, modeBarButtonsToRemove: ["toImage", "lasso2d", "select2d", "autoScale2d"] };
const FONT = { family: "Arial, Helvetica, sans-serif", size: 13, color: "#1d2327" };

// Adds a place for a plot, with its buttons for saving.
function figure(holder, name, height) {
  const plot = element("div", { id: `plot-${name}` });
  plot.style.height = `${height}px`;
  const save = (format) => {
    const options = { format, filename: name, width: plot.clientWidth, height, scale: format === "png" ? 3 : 1 };
    Plotly.downloadImage(plot, options);
  };
  const button = (format) => element("button", { className: `save-${format}`, onclick: () => save(format) }, `Save ${format.toUpperCase()}`);
  holder.append(element("figure", {}, plot, element("figcaption", {}, button("svg"), button("png"))));
  return plot;
}

function chart(holder, name, title, xaxis, yaxis, traces, extra = {}) {
  const axis = ({ text, ...rest }) => ({ title: { text }, zeroline: false, showline: true, ticks: "outside", gridcolor: "#eef0f2", automargin: true, ...rest });
  const layout = {
    title: { text: title, font: { size: 15 } },
    font: FONT,
    colorway: COLOURS,
    showlegend: traces.filter((trace) => trace.showlegend !== false).length > 1,
    margin: { l: 60, r: 20, t: 44, b: 50 },
    xaxis: axis(xaxis),
    yaxis: axis(yaxis),
    bargap: 0.05,
    ...extra,
  };
  Plotly.newPlot(figure(holder, name, 340), traces, layout, { ...PLOT_CONFIG, displayModeBar: false });
}
