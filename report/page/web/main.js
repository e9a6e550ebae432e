// Puts the page together: one tab for each study, design or set of measurements.
/* global Chart, Study, html, headView, selectionView, curvesView, winnersView,
   costView, runSummaryView, trainingView, loadsView, timelineView, fabricView, scheduleView,
   packetsView, jobsView, replayView, tableView, validationPage, designPage, counted */
/* exported scenarioView */

function missingView(study) {
  const unlisted = study.missingCount - study.missing.length;
  return study.missingCount > 0 && [
    html("h2", {}, counted(study.missingCount, "missing point")),
    html("details", {id: "missing", class: "card"},
      html("summary", {}, "Run the scenario again with the same --out to fill them in."),
      html("pre", {}, study.missing.join("\n"), unlisted > 0 && `\nand ${unlisted} more`)),
  ];
}

function scenarioView(study) {
  return [
    html("h2", {}, "The scenario"),
    html("section", {id: "scenario", class: "card"},
      study.settings.map((setting) => html("pre", {}, `--set ${setting}`)),
      html("pre", {}, study.text)),
  ];
}

function runsViews(study) {
  const cards = (...views) => html("div", {class: "cards"}, views.map((view) => view(study)));
  const heading = html("h2");
  study.watch(() => {
    heading.textContent = study.factors.length ? `One run: ${study.label(study.position)}` : "";
  });
  return [
    selectionView(study),
    cards(curvesView, winnersView, costView),
    heading,
    cards(runSummaryView, jobsView, trainingView, replayView, packetsView, loadsView, fabricView,
      scheduleView, timelineView),
    html("h2", {}, "All runs"),
    tableView(study),
  ];
}

function studyPage(data) {
  const study = new Study(data);
  return [headView(study), study.runs.length > 0 && runsViews(study), missingView(study),
    scenarioView(study)];
}

function start() {
  Chart.defaults.color = "#43505e";
  Chart.defaults.font.family = "system-ui, sans-serif";
  const dataOf = (kind) =>
    [...document.querySelectorAll(`.${kind}-data`)].map((script) => JSON.parse(script.text));
  const [studies, validations] = [dataOf("study"), dataOf("validation")];
  const isShared = (name) => studies.filter(({study}) => study.name === name).length > 1;
  const tabName = ({name, settings}) => [name, ...isShared(name) ? settings : []].join(", ");
  const tabs = [
    ...dataOf("design").map((data) => ({name: data.name, page: () => designPage(data)})),
    ...studies.map((data) => ({name: tabName(data.study), page: () => studyPage(data)})),
    ...validations.map((data) => ({name: validations.length > 1 ? data.name : "Measurements",
      page: () => validationPage(data)})),
  ];

  const buttons = tabs.map(({name}, index) =>
    html("button", {title: name, onclick: () => open(index)}, name));
  function open(chosen) {
    buttons.forEach((button, index) => button.setAttribute("aria-current", index === chosen));
    Object.values(Chart.instances).forEach((chart) => chart.destroy());
    document.getElementById("content").replaceChildren(html("div", {}, tabs[chosen].page()));
  }
  if (tabs.length > 1) document.getElementById("tabs").append(...buttons);
  open(0);
}

document.addEventListener("DOMContentLoaded", start);
