#include "input/form.hpp"

#include <algorithm>
#include <utility>

#include "core/lists.hpp"

namespace fabricsim {

Form Form::list(Form item) { return {.kind = Kind::list, .parts = {std::move(item)}}; }

Form Form::either(std::vector<Form> alternatives) {
  return {.kind = Kind::either, .parts = std::move(alternatives)};
}

Form Form::section(const std::vector<Form>& keys) { return Form{Kind::section}.with(keys); }

Form Form::with(const std::vector<Form>& keys) const {
  Form all = *this;
  for (const Form& key : keys) {
    const auto same = std::ranges::find(all.parts, key.name, &Form::name);
    if (same == all.parts.end()) {
      all.parts.push_back(key);
    } else if (same->meaning.find(key.meaning) == std::string::npos) {
      *same = either({*same, key}).named(key.name, same->meaning + ". " + key.meaning);
    }
  }
  return all;
}

Form Form::named(std::string_view key, std::string_view key_meaning) const {
  Form form = *this;
  form.name = key;
  form.meaning = key_meaning;
  return form;
}

std::vector<std::string_view> Form::key_names() const { return mapped(parts, &Form::name); }

}  // namespace fabricsim
