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

filter();
reveal(location.hash);
