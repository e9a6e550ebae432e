#include "validate/case_output.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/names.hpp"
#include "core/table.hpp"
#include "study/analysis/baseline.hpp"
#include "study/results/result_json.hpp"

namespace fabricsim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 3> figure_units = {"s", "bytes_per_s", "ratio"};

std::string kind_text(const Case& compared) {
  return std::string(case_kind_names[static_cast<std::size_t>(compared.kind)]);
}

std::string figure_text(double value, Figure figure) {
  if (figure == Figure::time) return to_text(Duration(value));
  return figure == Figure::rate ? to_text(Bandwidth(value)) : fmt::format("{:.4g}", value);
}

std::string percent_text(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "";
}

std::string bounds_text(const Bounds& bounds) {
  const auto part = [](std::string_view name, std::optional<double> bound) {
    return bound ? fmt::format("{} {:g}%", name, 100 * *bound) : "";
  };
  return joined(
      std::array{part("median", bounds.median), part("from 1 GiB", bounds.median_from_1gib),
                 part("worst", bounds.worst)},
      ", ");
}

std::string case_text(const Case& compared) {
  Table table({{"point"},
               {"size", Align::right},
               {"algorithm"},
               {compared.kind == CaseKind::measured ? "measured" : "expected", Align::right},
               {"predicted", Align::right},
               {"range", Align::right},
               {"error", Align::right}});
  for (const CasePoint& point : compared.points) {
    table.add_row({point.label, point.size ? to_text(*point.size) : "",
                   point.algorithm + (point.protocol.empty() ? "" : " (" + point.protocol + ")"),
                   figure_text(point.expected, compared.figure),
                   figure_text(point.predicted, compared.figure), range_text(point.range),
                   fmt::format("{:+.1f}%", 100 * point.error())});
  }
  return compared.name + "\n" + printable(compared.source) + "\n" + table.text() +
         warning_lines(compared.warnings) + "\n";
}

void add_errors(Json& json, const ErrorSummary& errors) {
  json["median_error"] = errors.median;
  json["p90_error"] = errors.p90;
  json["worst_error"] = errors.worst;
  if (errors.coverage) json["coverage"] = *errors.coverage;
  if (errors.median_from_1gib) json["median_error_from_1gib"] = *errors.median_from_1gib;
}

Json point_json(const CasePoint& point, const Case& compared) {
  Json json;
  if (!point.label.empty()) json["label"] = point.label;
  if (const std::optional<Measurement>& table = compared.table) {
    if (table->timed == Timed::collective) json["collective"] = table->subject();
    json["nodes"] = table->hosts;
    json["ranks"] = table->ranks();
  }
  if (point.size) json["size_bytes"] = static_cast<std::uint64_t>(point.size->count());
  if (!point.algorithm.empty()) json["algorithm"] = point.algorithm;
  if (!point.protocol.empty()) json["protocol"] = point.protocol;
  json["expected"] = point.expected;
  json["predicted"] = point.predicted;
  if (point.range) json["range"] = {point.range->low.seconds(), point.range->high.seconds()};
  json["error"] = point.error();
  return json;
}

Json case_json(const Case& compared) {
  Json json = {{"name", compared.name},
               {"source", compared.source},
               {"kind", kind_text(compared)},
               {"used_in_fit", compared.used_in_fit},
               {"unit", figure_units[static_cast<std::size_t>(compared.figure)]}};
  if (const std::optional<Measurement>& table = compared.table) {
    json["measures"] = table->subject();
    json["nodes"] = table->hosts;
    json["gpus_per_node"] = table->gpus_per_host;
    json["unfitted"] = compared.unfitted;
  }
  add_errors(json, compared.errors());
  add_warnings_json(compared.warnings, json);
  const auto& [median, worst, median_from_1gib] = compared.bounds;
  if (median) json["bounds"]["median_error"] = *median;
  if (worst) json["bounds"]["worst_error"] = *worst;
  if (median_from_1gib) json["bounds"]["median_error_from_1gib"] = *median_from_1gib;
  if (json.contains("bounds")) json["within_bounds"] = compared.within_bounds();
  for (const CasePoint& point : compared.points)
    json["points"].push_back(point_json(point, compared));
  return json;
}

bool are_users_measurements(std::span<const Case> cases) {
  return std::ranges::all_of(cases, [](const Case& compared) {
    return compared.table && bounds_text(compared.bounds).empty();
  });
}

/// Empty where the seed changes nothing.
std::string seeds_text(const Hypothesis& each) {
  if (each.seeds.empty() || each.seeds.back().second == each.misfit) return "";
  return fmt::format("{} is the best of {}; the worst has {}", each.seeds[0].first.text,
                     each.seeds.size(), percent_text(each.seeds.back().second));
}

std::vector<std::string> hypothesis_row(const Hypothesis& each) {
  if (each.cases.empty()) return {each.label(), "cut off: " + each.cut_off};
  const ErrorSummary errors = pooled_errors(each.cases);
  return {each.label(),
          percent_text(each.misfit),
          percent_text(errors.median),
          percent_text(errors.p90),
          percent_text(errors.worst),
          each.plausible ? "yes" : "no",
          seeds_text(each)};
}

Json hypothesis_json(const Hypothesis& each) {
  Json json = {{"label", each.label()},
               {"variant", each.variant},
               {"params", params_json(each.params)},
               {"plausible", each.plausible}};
  if (each.cases.empty()) {
    json["message"] = each.cut_off;
    return json;
  }
  json["misfit"] = each.misfit;
  add_errors(json, pooled_errors(each.cases));
  for (const auto& [seed, misfit] : each.seeds) {
    json["seeds"].push_back({{"seed", Json::parse(seed.json)}, {"misfit", misfit}});
  }
  for (const Case& compared : each.cases) {
    json["predicted"].push_back(mapped(compared.points, &CasePoint::predicted));
  }
  return json;
}

}  // namespace

std::string points_text(std::span<const Case> cases) { return joined(cases, "", case_text); }

std::string summary_text(std::span<const Case> cases) {
  const bool users = are_users_measurements(cases);
  Table table({{"case"},
               {users ? "file" : "kind"},
               {"in fit"},
               {"points", Align::right},
               {"median", Align::right},
               {"from 1 GiB", Align::right},
               {"p90", Align::right},
               {"worst", Align::right},
               {"in range", Align::right},
               {"bound"},
               {"warnings"}});
  const auto add_row = [&](std::string name, std::string origin, std::string in_fit,
                           const ErrorSummary& errors, std::string bound,
                           const Warnings& warnings) {
    table.add_row({std::move(name), std::move(origin), std::move(in_fit),
                   std::to_string(errors.points), percent_text(errors.median),
                   percent_text(errors.median_from_1gib), percent_text(errors.p90),
                   percent_text(errors.worst), percent_text(errors.coverage), std::move(bound),
                   warning_codes(warnings, ", ")});
  };
  for (const Case& compared : cases) {
    const std::string file = printable(std::filesystem::path(compared.source).filename().string());
    add_row(compared.name, users ? file : kind_text(compared), compared.used_in_fit ? "yes" : "no",
            compared.errors(),
            bounds_text(compared.bounds) + (compared.within_bounds() ? "" : ": FAILED"),
            compared.warnings);
  }
  if (users && cases.size() > 1) add_row("all", "", "", pooled_errors(cases), "", {});
  return table.text();
}

std::string warning_lines(const Warnings& warnings) {
  return joined(warnings, "", [](const Warning& warning) {
    return fmt::format("warning ({}): {}\n", warning.code, printable(warning.message));
  });
}

std::string ranking_text(const Ranking& ranking) {
  Table table({{"hypothesis"},
               {"misfit", Align::right},
               {"median", Align::right},
               {"p90", Align::right},
               {"worst", Align::right},
               {"plausible"},
               {"seed"}});
  for (const Hypothesis& each : ranking.hypotheses) table.add_row(hypothesis_row(each));
  return table.text() + "\n" + wrapped(ranking.verdict, /*width=*/100);
}

std::string cases_json(std::span<const Case> cases, const Warnings& general,
                       const Ranking* ranking) {
  Json json = {{"version", 1}};
  if (are_users_measurements(cases)) add_errors(json, pooled_errors(cases));
  add_warnings_json(general, json);
  if (ranking != nullptr) {
    json["verdict"] = ranking->verdict;
    json["scatter"] = ranking->scatter;
    json["ranking"] = mapped(ranking->hypotheses, hypothesis_json);
  }
  for (const Case& compared : cases) json["cases"].push_back(case_json(compared));
  return json_text(json) + "\n";
}

}  // namespace fabricsim
