

#include "core/lists.hpp"
#include "report/text/run_table_parts.hpp"

namespace fabricsim {

std::string Footnotes::mark(const std::string& text) {
  const auto [entry, fresh] = numbers_.emplace(text, notes_.size() + 1);
  std::string label = "[" + std::to_string(entry->second) + "]";
  if (fresh) notes_.push_back(label + " " + text);
  return label;
}

std::string Footnotes::mark(const Warnings& warnings) {
  return joined(warnings, "", [&](const Warning& of) { return mark(of.code + ": " + of.message); });
}

std::string Footnotes::text(std::size_t width) const {
  return joined(notes_, "", [&](const std::string& note) { return wrapped(note, width, "  "); });
}

std::string short_title(const std::string& key, const Params& params) {
  const std::string last = key.substr(key.rfind('.') + 1);
  const auto ends_alike = [&](const Param& other) {
    return other.key != key && other.key.ends_with("." + last);
  };
  const bool shadows_size = last == "size" && key != "workload.size";
  if (shadows_size) return key.substr(key.find('.') + 1);
  return key != "workload.size" && std::ranges::any_of(params, ends_alike) ? key : last;
}

Column param_column(const Param& param, const Params& params) {
  return {short_title(param.key, params), param.number ? Align::right : Align::left};
}

std::string param_cell(const Param& param, Footnotes& footnotes) {
  constexpr std::size_t longest = 28;
  return param.text.size() > longest ? footnotes.mark(param.text) : param.text;
}

}  // namespace fabricsim
