#include "input/section.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "input/input_files.hpp"
#include "input/value.hpp"

namespace fabricsim {
namespace {

std::string joined_key(const std::string& outer, std::string_view inner) {
  return outer.empty() || inner.empty() ? outer + std::string(inner)
                                        : outer + "." + std::string(inner);
}

/// Names the slip that most likely made a key that is not one of `keys`.
std::string unknown_key_problem(const Value::Entry& entry, Names keys) {
  const std::string& key = entry.key;
  const bool bare = entry.value->kind == Value::Kind::null;
  if (bare && is_digit(key[0])) {
    return "unknown key; inside { } a comma ends a value, so write 0.5us for 0,5us and 1024 for "
           "1,024";
  }
  if (bare && contains(key, ':')) return "unknown key; put a space after the colon";
  if (contains(key, "\u00a0")) {
    return "unknown key; it holds a no-break space, so retype the spaces on this line";
  }
  const std::string head = key.substr(0, key.find('.'));
  if (head != key && std::ranges::find(keys, head) != keys.end()) {
    return "dotted keys belong in sweep, variants and --set; here, nest it under " + head;
  }
  if (keys.empty()) return "unknown key; this section takes none";
  const auto nearest = nearest_name(key, keys);
  return fmt::format("unknown key; {} keys here are {}",
                     nearest ? fmt::format("did you mean {}? The", *nearest) : "the",
                     list_names(keys, "and"));
}

std::string described(const Value& value) {
  if (value.kind == Value::Kind::list) return "a list";
  if (value.kind == Value::Kind::map) return "a section with keys";
  return in_quotes(value.text);
}

}  // namespace

Section::Section(std::shared_ptr<const Value> root, std::shared_ptr<Reading> reading)
    : root_(std::move(root)),
      reading_(std::move(reading)),
      value_(root_->kind == Value::Kind::null ? nullptr : root_.get()),
      place_(root_.get()) {}

Section::operator bool() const { return value_ != nullptr; }
bool Section::is_scalar() const { return value_ && value_->kind == Value::Kind::scalar; }
bool Section::is_list() const { return value_ && value_->kind == Value::Kind::list; }
bool Section::is_map() const { return value_ && value_->kind == Value::Kind::map; }
Layer Section::layer() const { return place_->origin.layer; }

Section Section::child(const Value* value, std::string key) const {
  Section inner(root_, reading_);
  inner.value_ = value && value->kind != Value::Kind::null ? value : nullptr;
  inner.place_ = value ? value : place_;
  inner.key_ = std::move(key);
  return inner;
}

Section Section::operator[](std::string_view key) const {
  if (value_ && !is_map()) fail_expecting("a section of \"key: value\" pairs");
  return child(value_ ? value_->find(key).get() : nullptr, joined_key(key_, key));
}

void Section::allow(std::initializer_list<std::string_view> keys) const {
  allow(Names(keys.begin(), keys.size()));
}

void Section::allow(Names keys) const {
  if (!value_) return;
  if (!is_map()) fail_expecting("a section of \"key: value\" pairs, with " + list_names(keys));
  for (const Value::Entry& entry : value_->entries) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    (*this)[entry.key].fail(unknown_key_problem(entry, keys));
  }
}

std::vector<std::string> Section::keys() const {
  if (!value_) return {};
  if (!is_map()) fail_expecting("a section of \"key: value\" pairs");
  std::vector<std::string> present;
  for (const auto& [key, value] : value_->entries) {
    if (value->kind != Value::Kind::null) present.push_back(key);
  }
  return present;
}

std::vector<Section> Section::items() const {
  if (!value_) return {};
  if (!is_list()) fail_expecting("a list such as [a, b]");
  std::vector<Section> all;
  all.reserve(value_->items.size());
  for (const ValuePtr& item : value_->items) {
    all.push_back(child(item.get(), key_ + "[" + std::to_string(all.size()) + "]"));
  }
  return all;
}

const Section& Section::scalar(std::string_view expected) const {
  if (!is_scalar()) fail_expecting(expected);
  return *this;
}

void Section::fail_expecting(std::string_view expected) const {
  if (!value_) fail(fmt::format("missing; give {}", expected));
  const bool meant_as_sweep = is_list() && contains(key_, '.');
  fail(fmt::format("found {}, but need {}{}", described(*value_), expected,
                   meant_as_sweep ? "; to try several values, list them under sweep" : ""));
}

std::string Section::text(std::optional<std::string> fallback) const {
  return !value_ && fallback ? *std::move(fallback) : scalar("a single value").value_->text;
}

bool Section::boolean() const { return scalar("true or false").parsed(parse_boolean); }

double Section::real() const { return scalar("a number").parsed(parse_real); }

double Section::share() const {
  return scalar("a share such as 50% or 0.5").parsed([](std::string_view given) {
    const double share = parse_share(given);
    if (share > 1) throw InputError(in_quotes(given) + " is over 100%; write 50% or 0.5 for half");
    return share;
  });
}

double Section::ratio() const { return scalar("a ratio such as 2 or 2:1").parsed(parse_ratio); }

Bytes Section::bytes() const { return scalar("a size such as 1GiB").parsed(parse_bytes); }

Duration Section::duration() const { return scalar("a time such as 500ns").parsed(parse_duration); }

Bandwidth Section::bandwidth() const {
  return scalar("a bandwidth such as 400Gbps or 50GB/s").parsed([](std::string_view given) {
    const Bandwidth rate = parse_bandwidth(given);
    if (rate == Bandwidth()) throw InputError(in_quotes(given) + " is zero; give a rate above it");
    return rate;
  });
}

std::uint32_t Section::count(std::uint32_t least, std::uint32_t most,
                             std::optional<std::uint32_t> fallback) const {
  if (!value_ && fallback) return *fallback;
  return scalar("a whole number").parsed([least, most](std::string_view given) {
    const std::uint64_t number = parse_count(given);
    if (number >= least && number <= most) return static_cast<std::uint32_t>(number);
    throw InputError(
        number < least ? fmt::format("{} is too small; give at least {}", number, grouped(least))
                       : fmt::format("{} is over the limit of {}", grouped(number), grouped(most)));
  });
}

std::size_t Section::choice_index(Names names) const {
  if (!is_scalar()) fail_expecting("one of " + list_names(names));
  const std::size_t index =
      parsed([names](std::string_view given) { return choose_name(given, names); });
  if (names[index] != value_->text) reading_->respelled[key_] = names[index];
  return index;
}

std::shared_ptr<const InputFile> Section::file(Bytes limit) const {
  const std::string& name = scalar("a file's name").value_->text;
  if (name.empty()) fail_expecting("a file's name");
  const auto profile = key_ == "profile" ? find_builtin(BuiltinKind::profile, name) : std::nullopt;
  const auto found = parsed([&](const std::string& path) {
    return profile ? reading_->files->read({.builtin = true}, std::string(profile->path), limit)
                   : reading_->files->read(*value_->origin.source, path, limit);
  });
  return reading_->files_used[found->name] = found;
}

Section Section::document() const {
  const Layer layer = key_ == "profile" ? Layer::profile : Layer::file;
  return {reading_->files->document(*file(largest_scenario), layer), reading_};
}

std::shared_ptr<traces::TraceFiles> Section::trace_files() const {
  if (scalar("a file, a folder or a prefix").value_->text.empty()) fail_expecting("a file's name");
  const auto [file, trace] = parsed([&](const std::string& path) {
    return reading_->files->read_trace(*value_->origin.source, path);
  });
  reading_->files_used[file->name] = file;
  return trace;
}

std::string Section::message(std::string_view problem) const { return message("", problem); }

std::string Section::message(std::string_view key, std::string_view problem) const {
  const Value* place = place_;
  for (const std::string& part : key.empty() || !value_ ? KeyPath() : split_key(key)) {
    const std::size_t index = std::strtoul(part.c_str(), nullptr, 10);
    const ValuePtr inner = index < place->items.size() ? place->items[index] : place->find(part);
    if (!inner) break;
    place = inner.get();
  }
  constexpr std::size_t longest_key = 200;
  const std::string full_key = joined_key(key_, key).substr(0, longest_key);
  return printable(fmt::format("{}: {}{}{}", place->origin.text(), full_key,
                               full_key.empty() ? "" : ": ", problem));
}

void Section::fail(std::string_view problem) const { throw InputError(message(problem)); }

void Section::fail(std::string_view key, std::string_view problem) const {
  throw InputError(message(key, problem));
}

void Section::reject(std::string_view problem) const {
  fail(fmt::format(fmt::runtime(problem), described(*place_)));
}

void Section::forbid(std::string_view problem) const {
  if (value_) fail(problem);
}

Section parse_section(std::string_view yaml, const std::string& name) {
  return {parse_yaml(yaml, {Source::of_file(name), 1}), std::make_shared<Reading>()};
}

}  // namespace fabricsim
