// Renders each chart from the figure JSON in its adjacent script element.

import { downloadChart } from "./chart-downloads.js";

const CONFIG = { displayModeBar: false, showAxisDragHandles: false };

function readFigure(chart) {
  return JSON.parse(document.getElementById(`${chart.id}-figure`).textContent);
}

function renderChart(chart, plot) {
  const { data, layout } = readFigure(chart);
  layout.font.family = getComputedStyle(chart).fontFamily;
  plot(chart, data, layout, CONFIG);
}

// Render new and resized charts with newPlot: Plotly's own resize misplaces the legend.
const resizeObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) if (target.isConnected) renderChart(target, Plotly.newPlot);
});

function updateCharts() {
  for (const chart of document.querySelectorAll(".chart")) {
    if (chart.data) renderChart(chart, Plotly.react);
    else resizeObserver.observe(chart);
  }
}

// Plotly is large, so it loads asynchronously.
if (!window.Plotly) await new Promise((resolve) => (document.getElementById("plotly").onload = resolve));
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-download-chart]")) return;
  const chart = document.getElementById(target.dataset.downloadChart);
  downloadChart(chart, readFigure(chart), target.value);
});
document.addEventListener("htmx:afterSettle", updateCharts);
updateCharts();
