const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const claims = all(".claim");
const form = document.getElementById("filter");
const { search, kind, outcome, expand, shown } = form.elements;

// Filtering

const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ").trim();
const texts = new Map();

function matches(claim, terms) {
  if (kind.value && claim.dataset.kind !== kind.value) return false;
  if (!claim.dataset.outcome.includes(outcome.value)) return false;
  if (terms.length && !texts.has(claim)) texts.set(claim, plain(claim.textContent));
  return terms.every((term) => texts.get(claim).includes(term));
}

function filter() {
  // A number stays with the word before it, so that "theorem 2" is one term.
  const terms = plain(search.value).split(/ (?!\d)/).filter(Boolean);
  const active = Boolean(terms.length || kind.value || outcome.value);
  for (const claim of claims) claim.hidden = !matches(claim, terms);
  for (const mark of all(".card .mark")) mark.hidden = linked(mark.hash).hidden;
  for (const group of all(".group, .card, .marks, .kind")) {
    group.hidden = active && !group.querySelector(":is(.mark, .claim):not([hidden])");
  }
  const count = claims.filter((claim) => !claim.hidden).length;
  shown.value = active ? `${count} of ${claims.length} claims shown` : "";
  document.body.classList.toggle("filtered", active);
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
expand.addEventListener("click", () => {
  const open = expand.textContent === "Open all";
  for (const claim of claims) claim.open = open && !claim.hidden;
  expand.textContent = open ? "Close all" : "Open all";
});

// Links

const linked = (hash) => document.getElementById(hash.slice(1));

function reveal(hash) {
  const target = linked(hash);
  if (!target) return;
  if (!target.getClientRects().length) {
    form.reset();
    filter();
  }
  if (target.matches(".claim")) target.open = true;
  target.scrollIntoView();
}

addEventListener("hashchange", () => reveal(location.hash));
// A link to the address already shown fires no hashchange.
addEventListener("click", ({ target }) => {
  if (target.closest("a")?.hash === location.hash) reveal(location.hash);
});

// Plots

const axis = { gridcolor: "rgba(128,136,148,0.2)", zeroline: false, automargin: true, title: { standoff: 6 } };
const template = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 44, r: 12, t: 8, b: 40 },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", font: { size: 11 } },
    xaxis: axis,
    yaxis: axis,
  },
};

function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

async function loadFigures() {
  const script = document.createElement("script");
  script.textContent = await unpack("plotly");
  document.head.append(script);
  return JSON.parse(await unpack("figures"));
}

let figures;
let drawing = false;

function nextPlot() {
  const waiting = all(".claim[open] .case[open] .plot:empty");
  return waiting.find((plot) => plot.getBoundingClientRect().bottom > 0) ?? waiting[0];
}

// Every open plot is drawn, on screen or not, so that it prints. A static SVG scales with the page.
async function drawOpenPlots() {
  if (drawing) return;
  drawing = true;
  for (let plot; (plot = nextPlot()); ) {
    try {
      figures ??= await loadFigures();
      const { data, layout } = figures[plot.dataset.figure];
      const options = { format: "svg", width: 380, height: 260, imageDataOnly: true };
      const svg = await Plotly.toImage({ data, layout: { ...layout, template } }, options);
      plot.append(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
    } catch (error) {
      plot.append(`This plot could not be drawn: ${error}`);
      reportError(error);
    }
  }
  drawing = false;
}

document.addEventListener("toggle", drawOpenPlots, true);
filter();
reveal(location.hash);
