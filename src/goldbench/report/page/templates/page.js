const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const root = document.documentElement;

// A chart is laid out anew for its width, so that its text keeps its size on a phone.
const views = new Map();
async function draw(chart) {
  const width = chart.clientWidth;
  if (!width || views.get(chart)?.width === width) return;
  const spec = JSON.parse(chart.nextElementSibling.textContent);
  Object.assign(spec, { width, background: null, autosize: { type: "fit-x", contains: "padding" } });
  spec.padding = { left: 2, right: 12, top: 5, bottom: 5 };
  const { axis, legend } = spec.config;
  const names = spec.layer.flatMap((one) => one.encoding.color?.scale?.domain ?? []);
  const longest = Math.min(150, 6.2 * Math.max(1, ...names.map((name) => name.length)));
  axis.labelLimit = Math.min(280, width * 0.38);
  axis.titleLimit = Math.max(260, width - 100);
  legend.labelLimit = 150;
  legend.columns = Math.max(1, Math.floor((width * 0.84) / (longest + 38)));
  views.get(chart)?.view?.finalize();
  const drawn = { width };
  views.set(chart, drawn);
  const { view } = await vegaEmbed(chart.appendChild(document.createElement("div")), spec, {
    actions: false, renderer: "svg", defaultStyle: false, mode: "vega-lite",
  });
  drawn.view = view;
  while (chart.children.length > 1) chart.firstChild.remove();
}

let drawing = Promise.resolve();
function drawAll() {
  root.removeAttribute("data-drawn");
  drawing = drawing.then(async () => {
    for (const chart of all(".chart")) {
      await draw(chart).catch((error) => {
        chart.textContent = "This chart could not be drawn.";
        console.error(error);
      });
      await new Promise((resume) => setTimeout(resume));
    }
    root.setAttribute("data-drawn", "");
  });
}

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
  const order = (a, b) => {
    if (!header.classList.contains("n")) return sign * words.compare(a.textContent, b.textContent);
    // Cells with no number go last either way.
    const [x, y] = [a.dataset.v, b.dataset.v];
    return x && y ? sign * (x - y) : !x - !y;
  };
  const rows = [...table.tBodies[0].rows];
  rows.sort((a, b) => order(a.cells[header.cellIndex], b.cells[header.cellIndex]));
  table.tBodies[0].append(...rows);
}

for (const button of all("thead button")) button.onclick = () => sort(button.parentElement);
for (const select of all("figcaption select")) select.onchange = () => pick(select.value);

for (const search of all("[type=search]")) {
  search.oninput = () => {
    const wanted = search.value.toLowerCase();
    for (const row of all("tbody tr", search.parentElement)) {
      const words = [...row.cells].filter((cell, i) => !i || !("v" in cell.dataset));
      row.hidden = !words.some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  };
}

for (const slider of all(".slider")) {
  const steps = JSON.parse(slider.querySelector("script").textContent);
  const input = slider.querySelector("input");
  input.oninput = () => {
    const step = steps[input.value];
    for (const shown of all("[data-step]", slider)) shown.textContent = step[shown.dataset.step];
    input.setAttribute("aria-valuetext", step[0]);
  };
}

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
