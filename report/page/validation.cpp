#include <nlohmann/json.hpp>

#include "core/errors.hpp"
#include "core/lists.hpp"
#include "core/names.hpp"
#include "report/page/data.hpp"

namespace fabricsim {
namespace {

PageJson page_point(const PageJson& point) {
  PageJson kept = {{"expected", point.at("expected").get<double>()},
                   {"predicted", point.at("predicted").get<double>()},
                   {"error", point.at("error").get<double>()},
                   {"label", point.value("label", "")}};
  if (point.contains("size_bytes")) kept["size"] = point["size_bytes"].get<double>();
  return kept;
}

PageJson page_warnings(const PageJson& holder) {
  PageJson kept = PageJson::array();
  for (const PageJson& warning : holder.value("warnings", PageJson::array())) {
    kept.push_back({{"code", warning.at("code").get<std::string>()},
                    {"message", warning.at("message").get<std::string>()}});
  }
  return kept;
}

PageJson page_case(const PageJson& compared) {
  return {{"name", compared.at("name").get<std::string>()},
          {"source", compared.at("source").get<std::string>()},
          {"kind", compared.at("kind").get<std::string>()},
          {"usedInFit", compared.at("used_in_fit").get<bool>()},
          {"unit", compared.at("unit").get<std::string>()},
          {"medianError", compared.at("median_error").get<double>()},
          {"worstError", compared.at("worst_error").get<double>()},
          {"warnings", page_warnings(compared)},
          {"points", mapped(compared.at("points"), page_point)}};
}

}  // namespace

PageJson validation_page_data(const ValidationText& validation) {
  // Copying a value recurses, so what is nested deeper than any case is dropped as it is read.
  const auto is_shallow = [](int depth, auto /*event*/, const auto& /*value*/) {
    return depth < 8;
  };
  const std::string refusal =
      validation.name +
      " is neither a folder that `fabricsim run --out` wrote nor the output of "
      "`fabricsim validate --format json`: ";
  try {
    const PageJson json = PageJson::parse(validation.json, is_shallow);
    if (json.at("version").get<double>() > 1) {
      throw InputError(validation.name + " is from a newer fabricsim; read it with that one");
    }
    const auto cases = mapped(json.at("cases"), page_case);
    if (cases.empty()) throw InputError(refusal + "it has no cases");
    return {{"name", validation.name}, {"warnings", page_warnings(json)}, {"cases", cases}};
  } catch (const PageJson::exception& error) {
    const std::string_view cause = error.what();  // After the library's own code, in brackets
    throw InputError(refusal + printable(cause.substr(cause.find(' ') + 1, 200)));
  }
}

}  // namespace fabricsim
