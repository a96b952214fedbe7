const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const root = document.documentElement;

const LETTER = 6.5; // Its width in a chart, in pixels.
function inLines(text, letters) {
  const most = Math.max(12, Math.floor(letters));
  const line = new RegExp(`\\S.{0,${most - 1}}(?:(?=\\s|$)|(?<=_))|\\S{1,${most}}`, "gu");
  return text.length <= most ? text : text.split(/ (?=− )/).flatMap((side) => side.match(line));
}

// A chart is laid out anew for its width, so that its text keeps its size on a phone.
const views = new Map();
async function draw(chart, width) {
  if (!width || views.get(chart)?.width === width) return;
  const spec = JSON.parse(chart.nextElementSibling.textContent);
  Object.assign(spec, { width, background: null, autosize: { type: "fit-x", contains: "padding" } });
  spec.padding = { left: 2, right: 12, top: 5, bottom: 5 };
  const { axis, legend } = spec.config;
  const roomy = width > 600;
  for (const param of spec.params ?? []) if (param.name === "room") param.value = +roomy;
  const names = spec.layer.flatMap((one) => one.encoding.color?.scale?.domain ?? []);
  const letters = Math.min(roomy ? 40 : 20, Math.max(1, ...names.map((name) => name.length)));
  axis.labelLimit = legend.labelLimit = 280;
  // A title is centred on its axis, which is as long as the labels beside it allow.
  const named = spec.layer.some((one) => one.encoding.y?.type === "nominal");
  const room = { x: width - (named ? (roomy ? 300 : 170) : 70), y: spec.height };
  for (const [channel, axis] of spec.layer.flatMap((one) => Object.entries(one.encoding))) {
    if (axis.title && room[channel]) axis.title = inLines(axis.title, room[channel] / LETTER);
  }
  legend.columns = Math.max(1, Math.floor((width * 0.84) / (LETTER * letters + 38)));
  views.get(chart)?.view?.finalize();
  const drawn = { width };
  views.set(chart, drawn);
  const { view } = await vegaEmbed(chart.appendChild(document.createElement("div")), spec, {
    actions: false, renderer: "svg", defaultStyle: false, mode: "vega-lite",
  });
  drawn.view = view;
  while (chart.children.length > 1) chart.firstChild.remove();
}

// The columns that say what a row is stay side by side while the others scroll past them.
function pinKeys(table) {
  const keys = all("thead [data-key]", table);
  const widths = () => keys.map((key) => key.getBoundingClientRect().width);
  const room = table.parentElement.clientWidth;
  table.classList.remove("crowded");
  const crowded = table.offsetWidth > room && widths().reduce((a, b) => a + b, 0) > 0.62 * room;
  table.classList.toggle("crowded", crowded);
  table.style.setProperty("--key", `${(0.62 * room) / keys.length}px`);
  let left = 0;
  widths().slice(0, -1).forEach((width, i) => {
    left += width;
    for (const row of table.rows) row.cells[i + 1].style.left = `${left}px`;
  });
}
const resized = new ResizeObserver((changes) => requestAnimationFrame(() => {
  for (const { target } of changes) pinKeys(target.closest(".scroll").firstElementChild);
}));
for (const one of all(".scroll, thead [data-key]")) resized.observe(one);

const failed = (chart) => (error) => {
  chart.textContent = "This chart could not be drawn.";
  console.error(error);
};
const pause = () => new Promise((resume) => setTimeout(resume));

let drawing = Promise.resolve();
let printing = false;
function drawAll() {
  root.removeAttribute("data-drawn");
  drawing = drawing.then(async () => {
    for (const chart of all(".chart")) {
      await draw(chart, printing ? paperWidth(chart) : chart.clientWidth).catch(failed(chart));
      // A browser lays out its paper as soon as it is idle, so it gets no pause then.
      if (!printing) await pause();
    }
    root.setAttribute("data-drawn", "");
  });
}

const paperWidth = (chart) => (chart.closest(".half") ? 300 : 640);

// Paper cannot scroll, so a wide table goes on in blocks that each repeat what its rows are.
const PAPER_COLUMNS = 6;
function inBlocks(table) {
  const blocks = Object.assign(document.createElement("div"), { className: "for-print" });
  const keys = +table.dataset.keys;
  const count = table.rows[0].cells.length - keys;
  const size = Math.ceil(count / Math.ceil(count / PAPER_COLUMNS));
  for (let first = keys; first < keys + count; first += size) {
    const block = blocks.appendChild(table.cloneNode(true));
    const outside = (cell, i) => i >= keys && (i < first || i >= first + size);
    for (const row of block.rows) [...row.cells].filter(outside).forEach((cell) => cell.remove());
  }
  return blocks;
}

let closed = [];
function forPaper(wanted) {
  if (wanted === printing) return;
  printing = wanted;
  if (wanted) closed = all("details:not([open])");
  for (const details of closed) details.open = wanted;
  for (const blocks of all(".for-print")) blocks.remove();
  for (const table of wanted ? all(".scroll > table") : []) {
    if (table.rows[0].cells.length > PAPER_COLUMNS + 1) table.parentElement.after(inBlocks(table));
  }
  drawAll();
}
addEventListener("beforeprint", () => forPaper(true));
addEventListener("afterprint", () => forPaper(false));
matchMedia("print").addEventListener("change", (media) => forPaper(media.matches));

function pick(system) {
  for (const select of all("figcaption select")) {
    const place = [...select.options].findIndex((option) => option.value === system);
    if (place < 0) continue;
    select.selectedIndex = place;
    all(".panel", select.closest("figure")).forEach((panel, i) => (panel.hidden = i !== place));
  }
  drawAll();
}

function sort(header) {
  const table = header.closest("table");
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of all("thead th", table)) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const words = new Intl.Collator(undefined, { numeric: true });
  const rows = [...table.tBodies[0].rows];
  const cell = (row) => row.cells[header.cellIndex];
  const numbers = new Map(rows.map((row) => [row, numberIn(cell(row))]));
  const isText = (row) => isNaN(numbers.get(row)) && cell(row).textContent.trim();
  const numeric = header.classList.contains("n") || !rows.some(isText);
  rows.sort((a, b) => {
    if (!numeric) return sign * words.compare(cell(a).textContent, cell(b).textContent);
    // Cells with no number go last either way.
    const [x, y] = [numbers.get(a), numbers.get(b)];
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
  });
  table.tBodies[0].append(...rows);
}

// Text may be a number too: a class, an id, or a value before its interval.
function numberIn(cell) {
  const [, written] = cell.textContent.trim().match(/^([-+]?[\d,]*\.?\d+(?:e[-+]?\d+)?)(?:$|[ %])/) ?? [];
  return parseFloat(cell.dataset.v || written?.replaceAll(",", ""));
}

for (const button of all("thead button")) button.onclick = () => sort(button.parentElement);
for (const select of all("figcaption select")) select.onchange = () => pick(select.value);

const searched = (text) => text.replace(/[\u200e\u200f\u2066-\u2069]/g, "").replaceAll("␣", " ")
  .trim().toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "");
for (const search of all(".table > [type=search]")) {
  search.oninput = () => {
    const wanted = searched(search.value);
    const rows = all(".scroll tbody tr", search.parentElement);
    for (const row of rows) {
      row.hidden = ![...row.cells].some((cell) => searched(cell.textContent).includes(wanted));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    const said = `Filtered by “${search.value.trim()}”: ${shown} of ${rows.length} rows.`;
    search.nextElementSibling.textContent = wanted ? said : "";
  };
}

// The sliders of all systems move together, so that switching keeps the threshold.
const sliders = all(".slider").map((slider) => {
  const steps = JSON.parse(slider.querySelector("script").textContent);
  const thresholds = steps.map((step) => parseFloat(step[0].replaceAll(",", "")));
  const input = slider.querySelector("input");
  input.oninput = () => sliders.forEach((moveTo) => moveTo(thresholds[input.value]));
  return (threshold) => {
    const distances = thresholds.map((own) => Math.abs(own - threshold));
    input.value = distances.indexOf(Math.min(...distances));
    const step = steps[input.value];
    for (const shown of all("[data-step]", slider)) shown.textContent = step[shown.dataset.step];
    input.setAttribute("aria-valuetext", step[0]);
  };
});

document.getElementById("theme").onclick = () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
};

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(drawAll, 150);
});
drawAll();

// Firefox prints without waiting for a chart, so those of the other systems are drawn beforehand.
for (const chart of all("[hidden] .chart")) {
  drawing = drawing.then(() => views.has(chart) || draw(chart, paperWidth(chart)).catch(failed(chart)));
  await drawing.then(pause);
}
