// The browser of items. The user's text enters the page only through `element`, as text nodes.
const section = document.getElementById("items");
const part = (selector) => section.querySelector(selector);
const menus = Object.fromEntries([...section.querySelectorAll("select")].map((menu) => [menu.name, menu]));
const [search, list, more] = ["input", "ol", ".more"].map(part);
const evaluations = JSON.parse(part("script").textContent);
const AT_ONCE = 10;
const KINDS = { rule: "Found slices", slice: "Slices", class: "Gold classes", confusion: "Confusions" };
// Long texts are compared in larger pieces, so that a list of them still opens at once.
const MOST_COMPARISONS = 1e6;
const WORD = /\s*(?:\d+(?:[.,]\d+)*|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}])+|\S)/gu;
const UNSPACED = /\s*[^\s，。]+[，。]*|\s*[，。]+/gu;
const SENTENCE = /[^.。\n]+[.。]*|[.。\n]+/gu;
let data, view, listed;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}
const number = (value) => value.toLocaleString("en", Number.isInteger(value) ? {} : { maximumSignificantDigits: 4 });
const counted = (count) => `${number(count)} ${data.noun}${count === 1 ? "" : "s"}`;
const titled = (name) => (name === "truth" ? "gold" : name.replaceAll("_", " "));
const plain = (cell = "") => (cell.turns ?? cell.fields)?.map((pair) => pair.join(": ")).join("\n") ?? cell;
const pair = () => [...new Set([+menus.old.value, +menus.new.value])];

// A name among other text: repeated spaces are shown, and Arabic or Hebrew keeps to its place.
function markedName(name) {
  const spaced = name.replace(/ {2,}/g, (run) => "␣".repeat(run.length));
  return /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(name) ? `\u2068${spaced}\u2069` : spaced;
}
const systemName = (at) => markedName(data.systems[at]);

function filterName([kind, names, system]) {
  // A slice is a column, a sign and a level.
  const parts = (one) => (kind === "slice" ? one.split(/( = )(.*)/s) : [one ?? "(none)"]);
  const name = names.map((one) => parts(one).map(markedName).join("")).join(" → ");
  return kind === "confusion" && data.systems.length > 1 ? `${markedName(system)}: ${name}` : name;
}

// Marks the words of `text` that are not in its longest common subsequence with `other`.
function marked(text, other) {
  const split = (pattern) => [text, other].map((one) => one.match(pattern) ?? []);
  const fits = ([first, second]) => first.length * second.length <= MOST_COMPARISONS;
  const [own, others] = [WORD, UNSPACED, SENTENCE].map(split).find(fits) ?? [[text], [other]];
  const [a, b] = [own, others].map((words) => words.map((word) => word.trim()));
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length; i--; ) {
    for (let j = b.length; j--; ) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const runs = [];
  for (let i = 0, j = 0; i < a.length; ) {
    const differs = a[i] !== b[j];
    if (differs && j < b.length && common[i][j + 1] > common[i + 1][j]) j++;
    else {
      if (runs.at(-1)?.differs !== differs) runs.push({ differs, text: "" });
      runs.at(-1).text += own[i++];
      if (!differs) j++;
    }
  }
  return runs.flatMap(({ differs, text }) => (differs ? [text.match(/^\s*/)[0], element("mark", "", text.trimStart())] : text));
}

function prose(text, other) {
  if (!text) return element("div", "text quiet", "(empty)");
  const same = !other || other === text;
  return Object.assign(element("div", "text", ...(same ? [text] : marked(text, other))), { dir: "auto" });
}

function content(cell, other) {
  if (cell.fields) return byField([["value", cell]], other);
  if (!cell.turns) return prose(cell, other === undefined ? other : plain(other));
  return element("div", "turns", ...cell.turns.map(([role, text], i) =>
    element("div", "turn", element("strong", "", role), prose(text, other?.turns?.[i]?.[1]))));
}

// A row for each field, with the values marked that differ from the reference's.
function byField(sides, reference) {
  const values = sides.map(([, cell]) => new Map(cell.fields));
  const expected = reference?.fields && new Map(reference.fields);
  const heading = (text, scope) => Object.assign(element("th", "", text), { scope });
  const rows = [...new Set(values.flatMap((own) => [...own.keys()]))].map((path) =>
    element("tr", "", heading(path || "(all)", "row"), ...values.map((own) => {
      const differs = expected && expected.get(path) !== own.get(path);
      return element("td", own.has(path) ? "" : "quiet", element(differs ? "mark" : "span", "", own.get(path) ?? "(absent)"));
    })));
  const head = element("tr", "", ...["field", ...sides.map(([name]) => name)].map((name) => heading(name, "col")));
  return element("table", "fields", element("thead", "", head), element("tbody", "", ...rows));
}

function entries(cells, others = new Map()) {
  return element("dl", "", ...[...cells].filter(([name, cell]) => cell || name === "prediction").map(([name, cell]) => {
    const short = typeof cell === "string" && cell.length <= 40;
    // Two numbers nearly always differ, and two judgments are not versions of one text.
    const compared = (!short || name === "prediction" || isNaN(cell)) && !/reasoning$|^differences$/.test(name);
    return element("div", short ? "short" : "", element("dt", "", titled(name)), element("dd", "", content(cell, compared ? others.get(name) : undefined)));
  }));
}

function card([id, filters, losses, , ...cells]) {
  const named = (names, own) => new Map(names.map((name, i) => [name, own[i]]));
  const systems = pair();
  const shared = named(data.shared, cells[0]);
  const answers = systems.map((system) => named(data.own[system], cells[system + 1]));
  // Harness logs give each system its own copy of the question.
  for (const [name, cell] of answers.length > 1 ? answers[0] : []) {
    const asked = /^(question|input|prompt|messages|target)$/.test(name);
    if (!asked || shared.has(name) || plain(cell) !== plain(answers[1].get(name))) continue;
    shared.set(name, cell);
    for (const own of answers) own.delete(name);
  }
  const gold = shared.get("truth");
  const structured = systems.flatMap((system, i) => (answers[i].get("prediction")?.fields ? [[systemName(system), answers[i].get("prediction")]] : []));
  const table = gold?.fields && structured.length ? [byField([["gold", gold], ...structured], gold)] : [];
  if (table.length) {
    shared.delete("truth");
    for (const own of answers) if (own.get("prediction")?.fields) own.delete("prediction");
  }
  const sides = systems.map((system, i) => {
    const loss = losses[system];
    const verdict = data.graded ? `loss ${number(loss)}` : !loss ? "✓ right" : loss === 1 ? "✕ wrong" : `✕ loss ${number(loss)}`;
    const others = answers[1 - i] ?? new Map(typeof gold === "string" && isNaN(gold) ? [["prediction", gold]] : []);
    const tone = data.graded ? "" : loss ? "wrong" : "right";
    return element("div", `answer ${tone}`, element("h4", "", systemName(system), " ", element("span", "", verdict)), entries(answers[i], others));
  });
  const tags = filters.map((at) => data.filters[at]).filter(([kind]) => kind === "rule" || kind === "slice");
  const title = element("h3", "", `id ${id}`);
  const head = element("div", "head", title, ...[...new Set(tags.map(filterName))].map((name) => element("span", "tag", name)));
  return Object.assign(element("li", "", head, entries(shared), ...table, element("div", "answers", ...sides)), { tabIndex: -1 });
}

// Each view has its title, the key of its exact counts, its test of an item's losses and its order.
function views() {
  const [old, now = old] = pair();
  const byRank = (system) => (a, b) => a[3][system] - b[3][system];
  const broken = (title, from, to) => ({
    title,
    counts: `broken ${from} ${to}`,
    holds: (losses) => (data.graded ? losses[to] > losses[from] : losses[to] > 0 && !(losses[from] > 0)),
    order: (a, b) => (data.graded && b[2][to] - b[2][from] - (a[2][to] - a[2][from])) || byRank(to)(a, b),
  });
  const order = byRank(now);
  const all = { title: "All", counts: "all", holds: () => true, order };
  const wrong = { title: "Wrong", counts: `wrong ${now}`, holds: (losses) => losses[now] > 0, order };
  if (old === now) return { wrong, all };
  return {
    broken: broken(data.graded ? "Worse" : "Broken", old, now),
    fixed: broken(data.graded ? "Better" : "Fixed", now, old),
    wrong: { ...wrong, title: `Wrong in ${systemName(now)}` },
    always: { title: "Wrong in all", counts: "wrong in all", holds: (losses) => losses.every((loss) => loss > 0), order },
    all,
  };
}

function show() {
  const [offered, filter, wanted] = [views(), +menus.filter.value, search.value.trim().toLowerCase()];
  const size = (one) => data.counts[one.counts][filter];
  if (!offered[view]) view = Object.keys(offered).find((name) => size(offered[name])) ?? "all";
  part(".views").replaceChildren(...Object.entries(offered).map(([name, one]) => {
    const button = element("button", "", one.title, " ", element("small", "", number(size(one))));
    const onclick = () => {
      view = name;
      show();
      part("[aria-pressed=true]").focus();
    };
    return Object.assign(button, { type: "button", ariaPressed: name === view, onclick });
  }));
  const { holds, order } = offered[view];
  const held = data.items.filter((item) => item[1].includes(filter) && holds(item[2])).sort(order);
  const words = (item) => [item[0], ...item[4], ...pair().flatMap((system) => item[5 + system])].map(plain).join("\n").toLowerCase();
  listed = wanted ? held.filter((item) => words(item).includes(wanted)) : held;
  const whole = size(offered[view]);
  part(".count").textContent = [
    `${counted(whole)}${filter ? ` in ${filterName(data.filters[filter])}` : ""}${whole > 1 ? `, the ${view === "fixed" ? "largest gain" : "worst"} first` : ""}.`,
    held.length < whole && `This page holds ${number(held.length)} of them; --save-items writes them all.`,
    wanted && `The search finds ${number(listed.length)} of ${held.length < whole ? "those " : ""}${number(held.length)}.`,
    data.systemsLeftOut && `Only the best ${data.systems.length} of ${data.systems.length + data.systemsLeftOut} systems are here.`,
  ].filter(Boolean).join(" ");
  list.replaceChildren();
  extend();
}

function extend() {
  const cards = listed.slice(list.children.length, list.children.length + AT_ONCE).map(card);
  list.append(...cards);
  more.hidden = list.children.length === listed.length;
  more.textContent = `Show more (${number(list.children.length)} of ${number(listed.length)} shown)`;
  return cards[0];
}

function open(place) {
  data = evaluations[place];
  menus.evaluation.value = place;
  for (const menu of [menus.old, menus.new]) {
    menu.replaceChildren(...data.shortNames.map((name, i) => new Option(markedName(name), i)));
    menu.parentElement.hidden = data.systems.length < 2;
  }
  menus.new.value = Math.min(1, data.systems.length - 1);
  const groups = Object.entries(KINDS).map(([kind, label]) => {
    const options = data.filters.flatMap((one, i) => (one[0] === kind ? new Option(filterName(one), i) : []));
    return Object.assign(element("optgroup", "", ...options), { label });
  });
  menus.filter.replaceChildren(new Option(`all ${data.noun}s`, 0), ...groups.filter((group) => group.children.length));
  menus.filter.parentElement.hidden = data.filters.length < 2;
}

function follow(place, filter, system, against) {
  if (data !== evaluations[place]) open(place);
  const [now, old] = [system, against].map((name) => data.systems.indexOf(name));
  if (now >= 0 && now === +menus.old.value) menus.old.value = menus.new.value;
  if (now >= 0) menus.new.value = now;
  if (old >= 0) menus.old.value = old;
  [menus.filter.value, search.value, view] = [filter, "", "all"];
  show();
  section.scrollIntoView();
  part("h2").focus({ preventScroll: true });
}

// A cell becomes a button only if its items are here.
const places = evaluations.map((one) => new Map(one.filters.map((filter, i) => [JSON.stringify(filter), i])));
for (const cell of document.querySelectorAll("[data-items]")) {
  const [kind, names, system, against] = JSON.parse(cell.dataset.items);
  const key = JSON.stringify([kind, names, kind === "confusion" ? system : null]);
  const has = (at) => places[at]?.has(key) && (kind === "slice" || !system || evaluations[at].systems.includes(system));
  const first = evaluations.findIndex((_, at) => has(at));
  if (first < 0) continue;
  cell.append(Object.assign(element("button", "", ...cell.childNodes), { type: "button", title: "Show these items" }));
  const target = cell.closest(".matrix") ? cell : cell.parentElement;
  target.classList.add("linked");
  target.onclick = (click) => {
    // Selecting a number to copy it is not a click.
    if (!click.target.closest("button") && String(getSelection())) return;
    const place = has(+menus.evaluation.value) ? +menus.evaluation.value : first;
    follow(place, places[place].get(key), system, against);
  };
}

menus.evaluation.append(...evaluations.map((one, i) => new Option(one.systems.map(markedName).join(" → "), i)));
menus.evaluation.parentElement.hidden = evaluations.length < 2;
menus.evaluation.onchange = () => (open(+menus.evaluation.value), show());
menus.old.onchange = menus.new.onchange = menus.filter.onchange = search.oninput = show;
more.onclick = () => extend().focus();
part(".controls").hidden = false;
open(0);
show();
