// A card that holds one plot or drawing, and saves it as an image.
/* exported Figure, figureOfRun, linearAxis, logAxis, valueAxis */
/* global Chart, html, svg, extent, plotImage, drawingImage */

class Figure {
  /** `source.imageNotes(runs)` gives the lines that go under a saved image. */
  constructor(id, source, {wide = false} = {}) {
    this.source = source;
    this.title = html("h3");
    this.note = html("p", {class: "note"});
    this.controls = html("div", {class: "controls"});
    this.body = html("div");
    this.caption = html("p", {class: "step", "aria-live": "polite"});
    this.element = html("figure", {id, class: wide ? "card wide" : "card"},
      html("div", {class: "caption"}, this.title,
        html("button", {class: "save", onclick: () => this.save()}, "Save image")),
      this.note, this.controls, this.body, this.caption);
  }

  /** Hides the card unless `visible`, and returns that. */
  showIf(visible) {
    this.element.hidden = !visible;
    return Boolean(visible);
  }

  /** `runs` are those whose numbers it shows. */
  describe(title, note = "", runs = []) {
    this.runs = runs;
    this.title.textContent = title;
    this.note.textContent = note.trim();
  }

  /**
   * `hover` gives the text for a point, `onPick` gets the point that was clicked, and `overlay`
   * paints over the data. Other options are those of Chart.js. The legend lists named series.
   */
  plot(type, data, {hover, onPick, overlay, ...options}) {
    const canvas = html("canvas", {role: "img", "aria-label": this.title.textContent});
    this.replaceBody("plot", canvas);
    this.chart = new Chart(canvas, {
      type,
      data,
      plugins: [{id: "overlay", afterDatasetsDraw: overlay}],
      options: {
        animation: false,
        maintainAspectRatio: false,
        devicePixelRatio: Math.max(2, window.devicePixelRatio),
        interaction: {mode: "nearest", intersect: type === "bar"},
        onClick(event, [hit]) {
          if (!hit || !onPick) return;
          // A pick redraws this plot, which must first be done with the click.
          setTimeout(onPick, 0, data.datasets[hit.datasetIndex].data[hit.index]);
        },
        plugins: {
          legend: {position: "bottom", labels: {filter: ({text}) => text, usePointStyle: true,
            boxWidth: 10, boxHeight: 7, padding: 16}},
          tooltip: {callbacks: {title: () => "", label: hover}},
        },
        ...options,
      },
    });
  }

  /** Shapes carry their own styles, so that a saved drawing looks the same. */
  draw(width, height, ...shapes) {
    this.replaceBody("drawing", svg("svg",
      {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": this.title.textContent,
        "font-family": "system-ui, sans-serif", "font-size": 12}, shapes));
  }

  replaceBody(kind, content) {
    if (this.chart) this.chart.destroy();
    this.chart = null;
    this.body.className = kind;
    this.body.replaceChildren(content);
  }

  /** A saved image must stand alone, so it gets the card's words and its source's. */
  save() {
    const above = [{text: this.title.textContent, kind: "title"},
      {text: this.note.textContent, kind: "note"}];
    const below = [{text: this.caption.textContent, kind: "note"},
      ...this.source.imageNotes(this.runs)];
    const [href, suffix] = this.chart ? [plotImage(this.chart, above, below), "png"] :
      [drawingImage(this.body.firstChild, above, below), "svg"];
    html("a", {href, download: `${this.element.id}.${suffix}`}).click();
  }
}

/** A card that follows the selected run, and is hidden while `partOf` finds nothing in it. */
function figureOfRun(id, study, partOf, draw, options) {
  const figure = new Figure(id, study, options);
  study.watch(() => {
    const part = study.selected && partOf(study.selected);
    if (figure.showIf(part)) draw(figure, part, study.selected);
  });
  return figure.element;
}

function linearAxis(title, format, options = {}) {
  return {
    type: "linear",
    beginAtZero: true,
    title: {display: true, text: title},
    grid: {color: "#edf0f4"},
    ticks: {callback: (value) => format(value), maxRotation: 0, autoSkipPadding: 14},
    ...options,
  };
}

/** With ticks at `values` if given, and otherwise at round numbers. */
function logAxis(title, format, values) {
  const roundValues = (least, most) => {
    const steps = most / least > 300 ? [1] : most / least > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
    const found = [];
    for (let power = Math.floor(Math.log10(least)); 10 ** power <= most; power++) {
      found.push(...steps.map((step) => Number(`${step}e${power}`)));
    }
    return found.filter((value) => value >= least && value <= most);
  };
  return linearAxis(title, format, {
    type: "logarithmic",
    beginAtZero: false,
    bounds: "data",
    afterDataLimits(axis) {
      const margin = Math.max(axis.max / axis.min, 2) ** 0.02;
      axis.min /= margin;
      axis.max *= margin;
    },
    afterBuildTicks(axis) {
      axis.ticks = (values || roundValues(axis.min, axis.max)).map((value) => ({value}));
    },
  });
}

/** Holds the points and their ranges. Logarithmic if `shown` may be so and they spread widely. */
function valueAxis(shown, datasets) {
  const [least, most] = extent(datasets.flatMap(({data}) => data)
    .flatMap(({y, range: ends}) => y === null ? [] : [y, ...ends || []]));
  const wide = shown.logarithmic && least > 0 && most > 30 * least;
  return {...(wide ? logAxis : linearAxis)(shown.title, shown.format),
    suggestedMin: least, suggestedMax: most};
}
