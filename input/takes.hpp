#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/lists.hpp"
#include "input/builtin.hpp"
#include "input/form.hpp"
#include "input/section.hpp"

namespace fabricsim {

/// What a key takes: a form, with its unit and range, and the way to read it as a T.
template <class T>
struct Takes {
  Form form;
  std::function<T(const Section&)> read;
  bool is_required = false;

  /// Without `what`, the error for an absent value names only the unit.
  [[nodiscard]] Takes required(const std::string& what = "") const {
    return {form,
            [what, parse = read](const Section& given) {
              if (!given && !what.empty()) given.fail("missing; give " + what);
              return parse(given);
            },
            true};
  }

  /// Goes on to `finish(given, value)`, as for what depends on several keys of a section.
  template <class Finish>
  [[nodiscard]] Takes then(Finish finish) const {
    return {form,
            [finish, parse = read](const Section& given) {
              T value = parse(given);
              finish(given, value);
              return value;
            },
            is_required};
  }

  /// Refuses a value that fails `test`. In `problem`, "{}" stands for the value as written.
  template <class Test>
  [[nodiscard]] Takes only_if(Test test, const std::string& problem) const {
    return then([test, problem](const Section& given, const T& value) {
      if (!test(value)) given.reject(problem);
    });
  }

  /// See Form::is_neutral.
  [[nodiscard]] Takes neutral_at(T nothing) const {
    Takes same = *this;
    same.form.is_neutral = [nothing, parse = read](const Section& given) {
      return given.is_scalar() && parse(given) == nothing;
    };
    return same;
  }
};

namespace takes {

Takes<bool> flag();
Takes<std::string> text(std::vector<std::string> examples = {});
Takes<std::uint32_t> count(std::uint32_t least, std::uint32_t most);
Takes<double> real();
Takes<double> real(double least, double most);
/// From 0 to 1.
Takes<double> share();
/// Above zero.
Takes<double> ratio();
Takes<Bytes> size();
Takes<Duration> time(std::vector<std::string> examples = {"500ns", "2us"});
/// Above zero.
Takes<Bandwidth> rate();
/// One of `names` or `more`, however it is spelled; gives its usual spelling.
Takes<std::string> name(std::vector<std::string> names,
                        const std::vector<std::string_view>& more = {});
Takes<Builtin> preset(BuiltinKind kind);

/// A number, perhaps with a unit, that a function of the text reads.
template <class Parse>
auto number(Parse parse, std::vector<std::string> examples = {}) {
  return Takes<decltype(parse(std::string()))>{
      {Form::Kind::number, std::move(examples)},
      [parse](const Section& given) { return given.parsed(parse); }};
}

/// `choice<Sync>({{"rank", Sync::rank}, {"barrier", Sync::barrier}})`.
template <class T>
Takes<T> choice(const std::vector<std::pair<std::string_view, T>>& options) {
  const auto names = mapped(options, &std::pair<std::string_view, T>::first);
  return {
      {Form::Kind::choice, {names.begin(), names.end()}},
      [names, options](const Section& given) { return options[given.choice_index(names)].second; }};
}

/// An enumeration whose values have `names`, in order. They must outlive the result.
template <class Enum>
Takes<Enum> one_of(Names names) {
  return {{Form::Kind::choice, {names.begin(), names.end()}},
          [names](const Section& given) { return static_cast<Enum>(given.choice_index(names)); }};
}

template <class T>
Takes<std::vector<T>> list(const Takes<T>& item) {
  return {Form::list(item.form),
          [parse = item.read](const Section& given) { return mapped(given.items(), parse); }};
}

}  // namespace takes

}  // namespace fabricsim
