#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "input/form.hpp"
#include "input/section.hpp"
#include "input/takes.hpp"

namespace fabricsim {

/// One key of a section that is read into a Spec. An absent key leaves the Spec's default.
///
///     {"overhead", &TimingOptions::overhead, takes::time(), "A wait before every message"}
template <class Spec>
struct Key {
  using Read = std::function<void(const Section& value, Spec& spec)>;

  Form form;
  Read read;
  bool required = false;

  /// `member` is a pointer to one, or a function that returns a reference.
  template <class Member, class T>
  Key(std::string_view name, Member member, const Takes<T>& value, std::string_view meaning)
      : form(value.form.named(name, meaning)),
        read([member, parse = value.read](const Section& given, Spec& spec) {
          std::invoke(member, spec) = parse(given);
        }),
        required(value.is_required) {}

  /// A key that sets more than one member.
  Key(std::string_view name, const Form& value, Read reader, std::string_view meaning)
      : form(value.named(name, meaning)), read(std::move(reader)) {}

  /// A key whose meaning depends on others, so that its section's reader takes it in hand.
  Key(std::string_view name, const Form& value, std::string_view meaning)
      : form(value.named(name, meaning)) {}
};

/// The table of a section's keys, which drives its reader, the schema and the check of the docs.
template <class Spec>
class Keys {
 public:
  Keys(std::initializer_list<Key<Spec>> rows) {
    for (const Key<Spec>& row : rows) add(row);
  }

  void add(Key<Spec> row) {
    names_.push_back(row.form.name);
    rows_.push_back(std::move(row));
  }
  friend Keys operator+(Keys first, const Keys& second) {
    for (const Key<Spec>& row : second.rows_) first.add(row);
    return first;
  }

  /// The same keys, for an Outer in which `part` finds the Spec.
  template <class Outer, class Part>
  [[nodiscard]] Keys<Outer> within(Part part) const {
    Keys<Outer> lifted{};
    for (const Key<Spec>& row : rows_) {
      Key<Outer> outer_row(row.form.name, row.form, row.form.meaning);
      outer_row.required = row.required;
      if (row.read) {
        outer_row.read = [part, inner = row.read](const Section& given, Outer& outer) {
          inner(given, std::invoke(part, outer));
        };
      }
      lifted.add(std::move(outer_row));
    }
    return lifted;
  }

  [[nodiscard]] Names names() const { return names_; }
  [[nodiscard]] Form form() const {
    return {.kind = Form::Kind::section, .parts = mapped(rows_, &Key<Spec>::form)};
  }

  /// Reads these keys in order, and ignores any others. `source[name]` gives a Section.
  template <class Source>
  void read_into(Spec& spec, const Source& source) const {
    for (const Key<Spec>& row : rows_) {
      if (!row.read) continue;
      if (const Section given = source[row.form.name]; given || row.required) row.read(given, spec);
    }
  }

  /// Reads a whole section over `defaults`, and refuses any other key.
  [[nodiscard]] Spec read(const Section& section, Spec defaults = {}) const {
    section.allow(names());
    read_into(defaults, section);
    return defaults;
  }

 private:
  std::vector<Key<Spec>> rows_;
  std::vector<std::string_view> names_;
};

namespace takes {

template <class Spec>
Takes<Spec> section(const Keys<Spec>& keys, Spec defaults = {}) {
  return {keys.form(),
          [keys, defaults](const Section& given) { return keys.read(given, defaults); }};
}

}  // namespace takes

}  // namespace fabricsim
