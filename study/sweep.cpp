#include "study/sweep.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "input/quantity.hpp"
#include "study/schema.hpp"

namespace fabricsim {
namespace {

[[noreturn]] void refuse_as_too_many(const Section& place, double values) {
  place.fail(
      fmt::format("{} values are over the limit of {} runs", grouped(values), grouped(most_runs)));
}

/// `{from, to, factor}` or `{from, to, step}`, in the base unit of its dimension.
class Range {
 public:
  Range(const std::string& key, const Section& range) : range_(range) {
    if (!range["from"] && !range["to"]) {
      range.fail(
          "give a list, or a range {from, to, factor}; name a key inside a section with dots, as "
          "in workload.size");
    }
    range.allow(range_form().key_names());
    // A bare 0 may start a range of anything.
    const std::string start = range["from"].text();
    const std::string sample = unit_of(start).empty() ? range["to"].text() : start;
    dimension_ = dimension_of(key, sample);
    unit_ = dimension_ == Dimension::ratio ? "" : unit_of(sample);
    from_ = quantity("from");
    to_ = quantity("to");
    if (to_ < from_) range["to"].fail("is below `from`; a range must rise");
    read_spacing();
  }

  [[nodiscard]] std::vector<double> values() const {
    constexpr double rounding = 1e-9;  // Keeps an end point that arithmetic just misses
    const double gaps =
        factor_ ? std::log(to_ / from_) / std::log(*factor_) : (to_ - from_) / step_;
    if (gaps >= most_runs) refuse_as_too_many(range_, gaps + 1);
    std::vector<double> all(static_cast<std::size_t>(gaps + rounding) + 1);
    for (std::size_t index = 0; index < all.size(); ++index) {
      const auto steps = static_cast<double>(index);
      all[index] = factor_ ? from_ * std::pow(*factor_, steps) : from_ + steps * step_;
    }
    return all;
  }

  /// As a user would type it.
  [[nodiscard]] std::string text(double value) const {
    if (dimension_ == Dimension::size) return fmt::format("{:.17g}", value);
    return fmt::format("{:.15g}{}", value / parse_quantity(dimension_, "1" + unit_), unit_);
  }

 private:
  [[nodiscard]] double quantity(std::string_view key) const {
    return range_[key].parsed(
        [this](std::string_view text) { return parse_quantity(dimension_, text); });
  }

  void read_spacing() {
    if (const Section factor = range_["factor"]) {
      range_["step"].forbid("give a factor or a step, not both");
      factor_ = factor.real();
      if (*factor_ <= 1) factor.fail("must be above 1");
      if (from_ <= 0) range_["from"].fail("must be above zero for a factor to raise it");
    } else if (range_["step"]) {
      step_ = quantity("step");
      if (step_ <= 0) range_["step"].fail("must be above zero");
    } else if (dimension_ != Dimension::number) {
      range_.fail("add a factor, as in factor: 2, or a step");
    }
  }

  Section range_;
  Dimension dimension_ = Dimension::number;
  std::string unit_;
  double from_ = 0;
  double to_ = 0;
  double step_ = 1;
  std::optional<double> factor_;
};

std::vector<ValuePtr> swept_values(const std::string& key, const Section& place,
                                   const ValuePtr& given) {
  if (place.is_scalar()) return {given};
  if (place.is_list()) return given->items;
  const Range range(key, place);
  return mapped(range.values(), [&](double value) {
    return freeze({Value::Kind::scalar, given->origin, range.text(value)});
  });
}

}  // namespace

Axis read_axis(const std::string& key, const Section& place, const ValuePtr& given) {
  const KeyPath path = override_path(key, given->origin);
  const std::vector<ValuePtr> values = swept_values(key, place, given);
  if (values.empty()) place.fail("the list is empty; give at least one value");
  if (values.size() > most_runs) refuse_as_too_many(place, static_cast<double>(values.size()));
  Axis axis{key};
  for (const ValuePtr& value : values) {
    axis.values.push_back({path, in_layer(value, Layer::sweep)});
    axis.params.push_back(make_param(key, *value));
  }
  return axis;
}

KeyPath override_path(const std::string& key, const Origin& origin) {
  KeyPath path = split_key(key);
  const auto refuse = [&](std::string_view problem) {
    return InputError(fmt::format("{}: {} {}", printable(origin.text()), in_quotes(key), problem));
  };
  if (std::ranges::find(path, "") != path.end()) {
    throw refuse("is not a dotted key such as fabric.link.latency");
  }
  if (path.size() > deepest_nesting) {
    throw refuse(fmt::format("is over the limit of {} levels of nesting", deepest_nesting));
  }
  if (path[0] == "sweep" || path[0] == "variants" || path[0] == "baseline") {
    throw refuse("belongs at the top of the scenario, not in a sweep or a variant");
  }
  return path;
}

}  // namespace fabricsim
