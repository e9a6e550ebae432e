
#include <nlohmann/json.hpp>

#include "core/errors.hpp"
#include "report/page/data.hpp"

namespace fabricsim {
namespace {

Json page_point(const Json& point) {
  Json kept = {{"expected", point.at("expected").get<double>()},
               {"predicted", point.at("predicted").get<double>()},
               {"error", point.at("error").get<double>()},
               {"label", point.value("label", "")}};
  if (point.contains("size_bytes")) kept["size"] = point["size_bytes"].get<double>();
  if (point.contains("range")) kept["range"] = point["range"].get<std::array<double, 2>>();
  return kept;
}

Json page_warnings(const Json& holder) {
  Json kept = Json::array();
  for (const Json& warning : holder.value("warnings", Json::array())) {
    kept.push_back({{"code", warning.at("code").get<std::string>()},
                    {"message", warning.at("message").get<std::string>()}});
  }
  return kept;
}

Json page_case(const Json& compared) {
  return {{"name", compared.at("name").get<std::string>()},
          {"source", compared.at("source").get<std::string>()},
          {"kind", compared.at("kind").get<std::string>()},
          {"usedInFit", compared.at("used_in_fit").get<bool>()},
          {"unit", compared.at("unit").get<std::string>()},
          {"warnings", page_warnings(compared)},
          {"points", mapped(compared.at("points"), page_point)}};
}

/// `cases` are those of the best, whose points it must predict too.
Json page_hypothesis(const Json& each, const std::vector<Json>& cases) {
  Json kept = {{"label", each.at("label").get<std::string>()},
               {"plausible", each.at("plausible").get<bool>()}};
  if (each.contains("message")) {
    kept["message"] = each["message"].get<std::string>();
    return kept;
  }
  kept["misfit"] = each.at("misfit").get<double>();
  kept["seeds"] = each.value("seeds", Json::array()).size();
  for (std::size_t index = 0; index < cases.size(); ++index) {
    for (std::size_t point = 0; point < cases[index]["points"].size(); ++point) {
      kept["predicted"][index].push_back(each.at("predicted").at(index).at(point).get<double>());
    }
  }
  return kept;
}

}  // namespace

Json validation_page_data(const ValidationText& validation) {
  // Copying a value recurses, so what is nested deeper than any case is dropped as it is read.
  const auto is_shallow = [](int depth, auto /*event*/, const auto& /*value*/) {
    return depth < 8;
  };
  const std::string refusal =
      validation.name +
      " is neither a folder that `fabricsim run --out` wrote nor the output of "
      "`fabricsim validate --format json`: ";
  try {
    const Json json = Json::parse(validation.json, is_shallow);
    if (json.at("version").get<double>() > 1) {
      throw InputError(validation.name + " is from a newer fabricsim; read it with that one");
    }
    const auto cases = mapped(json.at("cases"), page_case);
    if (cases.empty()) throw InputError(refusal + "it has no cases");
    return {{"name", validation.name},
            {"warnings", page_warnings(json)},
            {"cases", cases},
            {"verdict", json.value("verdict", "")},
            {"ranking", mapped(json.value("ranking", Json::array()),
                               [&](const Json& each) { return page_hypothesis(each, cases); })}};
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();  // After the library's own code, in brackets
    throw InputError(refusal + printable(cause.substr(cause.find(' ') + 1, 200)));
  }
}

}  // namespace fabricsim
