#include "input/takes.hpp"

#include <fmt/core.h>

namespace fabricsim::takes {

Takes<bool> flag() { return {{Form::Kind::flag}, &Section::boolean}; }

Takes<std::string> text(std::vector<std::string> examples) {
  return {{Form::Kind::text, std::move(examples)},
          [](const Section& given) { return given.text(); }};
}

Takes<std::uint32_t> count(std::uint32_t least, std::uint32_t most) {
  return {{.kind = Form::Kind::number, .least = least, .most = most},
          [least, most](const Section& given) { return given.count(least, most); }};
}

Takes<double> real() { return {{Form::Kind::number}, &Section::real}; }

Takes<double> real(double least, double most) {
  Takes<double> bounded =
      real().only_if([least, most](double value) { return value >= least && value <= most; },
                     fmt::format("found {{}}; use a number from {:g} to {:g}", least, most));
  bounded.form.least = least;
  bounded.form.most = most;
  return bounded;
}

Takes<double> share() {
  return {{.kind = Form::Kind::number, .words = {"90%"}, .least = 0, .most = 1}, &Section::share};
}

Takes<double> ratio() { return {{Form::Kind::number, {"2:1"}}, &Section::ratio}; }

Takes<Bytes> size() { return {{Form::Kind::number, {"1GiB", "64KiB"}}, &Section::bytes}; }

Takes<Duration> time(std::vector<std::string> examples) {
  return {{Form::Kind::number, std::move(examples)}, &Section::duration};
}

Takes<Bandwidth> rate() {
  return {{Form::Kind::number, {"400Gbps", "50GB/s"}}, &Section::bandwidth};
}

Takes<std::string> name(std::vector<std::string> names, const std::vector<std::string_view>& more) {
  names.insert(names.end(), more.begin(), more.end());
  return {
      {Form::Kind::choice, names}, [names](const Section& given) {
        return names[given.choice_index(std::vector<std::string_view>(names.begin(), names.end()))];
      }};
}

Takes<Builtin> preset(BuiltinKind kind) {
  const auto by_name = [](const Builtin& builtin) { return std::pair(builtin.name, builtin); };
  return choice(mapped(builtins(kind), by_name));
}

}  // namespace fabricsim::takes
