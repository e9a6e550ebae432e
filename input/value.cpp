#include "input/value.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include <fmt/core.h>

#include "core/lists.hpp"

namespace fabricsim {
namespace {

[[noreturn]] void refuse_override(const Override& change, std::string_view problem) {
  const std::string key = joined(change.path, ".");
  throw InputError(printable(fmt::format("{}: {}: {}", change.value->origin.text(), key, problem)));
}

std::size_t list_index(const Override& change, std::size_t depth, const Value& list) {
  const std::string& part = change.path[depth];
  std::size_t index = 0;
  const auto [rest, error] = std::from_chars(part.data(), part.data() + part.size(), index);
  if (error != std::errc() || rest != part.data() + part.size() || index >= list.items.size()) {
    refuse_override(change, fmt::format("{} is a list of {}; pick an item by its index, from 0",
                                        change.path[depth - 1], list.items.size()));
  }
  return index;
}

ValuePtr overridden(const ValuePtr& old, const Override& change, std::size_t depth) {
  if (depth == change.path.size()) return change.value;
  const bool absent = !old || old->kind == Value::Kind::null;
  if (absent && change.value->kind == Value::Kind::null) return old;
  Value copy = absent ? Value{Value::Kind::map, change.value->origin} : *old;
  if (copy.kind == Value::Kind::scalar) {
    const std::string& key = change.path[depth - 1];
    const char* const hint = key == "transport" ? "; write it in full, as in {type: roce}" : "";
    refuse_override(change, fmt::format("{} is {}, not a section with keys{}", key,
                                        in_quotes(copy.text), hint));
  }
  if (copy.kind == Value::Kind::list) {
    ValuePtr& item = copy.items[list_index(change, depth, copy)];
    item = overridden(item, change, depth + 1);
  } else if (ValuePtr inner = overridden(copy.find(change.path[depth]), change, depth + 1)) {
    copy.set(change.path[depth], std::move(inner));
  }
  return freeze(std::move(copy));
}

}  // namespace

std::shared_ptr<const Source> Source::of_file(const std::string& path) {
  return std::make_shared<Source>(Source{path, std::filesystem::path(path).parent_path()});
}

std::shared_ptr<const Source> Source::of_builtin(std::string_view path) {
  return std::make_shared<Source>(
      Source{"built-in " + std::string(path), std::filesystem::path(path).parent_path(), true});
}

std::string Origin::text() const {
  return line == 0 ? source->name : fmt::format("{}:{}", source->name, line);
}

ValuePtr Value::find(std::string_view key) const {
  const auto entry = std::ranges::find(entries, key, &Entry::key);
  return entry == entries.end() ? nullptr : entry->value;
}

void Value::set(std::string_view key, ValuePtr value) {
  const auto entry = std::ranges::find(entries, key, &Entry::key);
  if (entry == entries.end()) {
    entries.push_back({std::string(key), std::move(value)});
  } else {
    entry->value = std::move(value);
  }
}

void Value::erase(std::string_view key) {
  std::erase_if(entries, [key](const Entry& entry) { return entry.key == key; });
}

KeyPath split_key(std::string_view dotted) {
  KeyPath path(1);
  for (const char c : dotted) {
    if (c == '.' || c == '[') {
      path.emplace_back();
    } else if (c != ']') {
      path.back() += c;
    }
  }
  return path;
}

ValuePtr merged(const ValuePtr& lower, const ValuePtr& upper) {
  if (!is_map(lower) || !is_map(upper)) return upper ? upper : lower;
  Value both = *lower;
  both.origin = upper->origin;
  for (const auto& [key, value] : upper->entries) both.set(key, merged(lower->find(key), value));
  return freeze(std::move(both));
}

ValuePtr in_layer(const ValuePtr& value, Layer layer) {
  Value copy = *value;
  copy.origin.layer = layer;
  for (ValuePtr& item : copy.items) item = in_layer(item, layer);
  for (Value::Entry& entry : copy.entries) entry.value = in_layer(entry.value, layer);
  return freeze(std::move(copy));
}

void append_signature(const ValuePtr& value, std::string& text) {
  const auto append_word = [&text](const std::string& word) {
    text.append(std::to_string(word.size())).append(":").append(word);
  };
  if (!value || value->kind == Value::Kind::null) {
    text += '~';
  } else if (value->kind == Value::Kind::scalar) {
    append_word(value->text);
  } else {
    text += value->kind == Value::Kind::list ? '[' : '{';
    for (const ValuePtr& item : value->items) append_signature(item, text);
    std::vector<Value::Entry> entries = value->entries;
    std::ranges::sort(entries, {}, &Value::Entry::key);
    for (const auto& [key, inner] : entries) {
      if (inner->kind == Value::Kind::null) continue;
      append_word(key);
      append_signature(inner, text);
    }
    text += ';';
  }
}

bool Override::hides(const Override& earlier) const {
  return path.size() <= earlier.path.size() &&
         std::equal(path.begin(), path.end(), earlier.path.begin());
}

ValuePtr Override::applied_to(const ValuePtr& root) const { return overridden(root, *this, 0); }

}  // namespace fabricsim
