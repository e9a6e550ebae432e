#include <set>

#include "report/page/findings.hpp"
#include "report/text/figures.hpp"

namespace fabricsim {

std::string level_label(const Param& level) {
  using Words = std::set<std::string>;
  static const Words countable = {"nodes", "gpus", "ranks", "tokens", "experts", "channels"};
  static const Words telling = {"variant", "algorithm", "collective", "type", "preset", "model"};
  static const Words vague = {"bandwidth", "latency", "efficiency", "count", "size", "at", "until"};
  const std::size_t dot = level.key.rfind('.');
  const std::string word = level.key.substr(dot + 1);
  if (telling.contains(word) || level.key == "workload.size") return level.text;
  if (vague.contains(word)) {
    return level.key.substr(level.key.rfind('.', dot - 1) + 1) + " " + level.text;
  }
  const double count = level.number.value_or(-1);
  if (!countable.contains(word) || count < 0 || count > 1e15) return word + " " + level.text;
  const std::string thing = word == "gpus" ? "GPU" : word.substr(0, word.size() - 1);
  return counted(static_cast<std::size_t>(count), thing) +
         (level.key == "node.gpus" ? " per node" : "");
}

std::string label_of(const Grid& grid, const Position& position) {
  std::string label;
  bool after_design = false;
  for (std::size_t index = 0; index < position.size(); ++index) {
    if (position[index] == any_level) continue;
    const Factor& factor = grid.factors()[index];
    if (!label.empty()) label += !factor.sets_problem() && after_design ? " + " : ", ";
    label += level_label(factor.levels[position[index]]);
    after_design = !factor.sets_problem();
  }
  return label;
}

std::string label_of(const Grid& grid, const Rival& rival) {
  return label_of(grid, rival.levels) + algorithm_text(rival.algorithm, rival.protocol);
}

std::vector<std::string> labels_of(const Grid& grid, const std::vector<Rival>& rivals) {
  auto labels = mapped(rivals, [&](const Rival& rival) { return label_of(grid, rival); });
  std::ranges::sort(labels);
  return labels;
}

std::string span_text(const Grid& grid, const std::vector<Position>& positions) {
  const std::optional<std::size_t> axis = grid.axis();
  if (!axis) return "";
  const auto level = [index = *axis](const Position& position) { return position[index]; };
  const auto [first, last] = std::ranges::minmax(positions, {}, level);
  const Params& levels = grid.factors()[*axis].levels;
  return " (" + level_label(levels[level(first)]) +
         (level(first) == level(last) ? "" : " to " + level_label(levels[level(last)])) + ")";
}

}  // namespace fabricsim
