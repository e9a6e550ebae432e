// Measurements as dots over a study's own curves.
/* exported measuredSeries */
/* global groupBy */

/** Each sample once, with its `line` if just one of the `lines` predicts it. */
function dotsOf(study, measure, lines, overSize) {
  const found = lines.flatMap((line) => {
    const points = line.data.filter(({run}) => run && run.logs.length > 0);
    // Along the size, a line's runs all match the same logs.
    return (overSize ? points.slice(-1) : points).flatMap(({x, run}) =>
      study.samplesOf(run, overSize).map(({file, sample}) => {
        const [size, time] = sample;
        return {x: overSize ? size : x, y: measure.of(run, time, size), file, sample, line};
      }));
  });
  return [...groupBy(found, ({sample}) => sample).values()]
    .flatMap((dots) => [...groupBy(dots, ({x}) => x).values()])
    .map((dots) => ({...dots[0], line: dots.length === 1 && dots[0].line.label && dots[0].line}));
}

/** Series for Chart.js. Dots take the colour of their line, unless several lines predict them. */
function measuredSeries(study, measure, lines, overSize) {
  return [...groupBy(dotsOf(study, measure, lines, overSize), ({line}) => line)]
    .map(([line, dots]) => ({
      type: "line",
      label: line ? `measured, ${line.label}` : "measured",
      data: dots.map(({x, y, file, sample: [size]}) => ({x, y, file, size})),
      showLine: false,
      order: -1,
      borderColor: line ? line.borderColor : "#1c2733",
      backgroundColor: "#fff",
      borderWidth: 1.5,
      pointRadius: 3.5,
    }));
}
