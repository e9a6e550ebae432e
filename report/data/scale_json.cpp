#include <nlohmann/json.hpp>

#include "report/data/outputs.hpp"
#include "study/results/result_json.hpp"

namespace fabricsim {
namespace {

Json scale_point_json(const ScalePoint& point) {
  Json json = {{"gpus", point.gpus},
               {"dp", point.dp},
               {"method", point.timing.approximate ? "approximate" : "exact"},
               {"time_s", point.timing.time.seconds()},
               {"efficiency", point.efficiency},
               {"training", training_json(point.step())}};
  for (const char* picture : {"traffic_matrix", "timeline"}) json["training"].erase(picture);
  if (const auto& range = point.timing.time_range) {
    json["time_range_s"] = {range->low.seconds(), range->high.seconds()};
  }
  if (point.timing.reliability) json["reliability"] = reliability_json(*point.timing.reliability);
  add_warnings_json(point.warnings, json);
  return json;
}

Json curve_json(const ScaleCurve& curve) {
  Json json = {{"variant", curve.variant},
               {"params", params_json(curve.params)},
               {"status", name_of(curve.status)}};
  if (curve.status != Status::ok) json["message"] = curve.message;
  json["target_efficiency"] = curve.target;
  if (curve.knee) {
    json["knee_gpus"] = curve.points[*curve.knee].gpus;
    json["constraint"] = name_of(curve.constraints.front());
    for (const Constraint each : curve.constraints) json["constraints"].push_back(name_of(each));
    json["verdict"] = curve.verdict;
  }
  json["points"] = mapped(curve.points, scale_point_json);
  return json;
}

}  // namespace

std::string scale_json(std::span<const ScaleCurve> curves) {
  return json_text({{"version", 1}, {"curves", mapped(curves, curve_json)}}) + "\n";
}

}  // namespace fabricsim
