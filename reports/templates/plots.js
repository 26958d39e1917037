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
  const waiting = [...document.querySelectorAll(".plot:empty:not(details:not([open]) *)")];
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
drawOpenPlots();
