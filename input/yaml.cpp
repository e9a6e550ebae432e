#include <algorithm>
#include <sstream>
#include <unordered_map>

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "core/format.hpp"
#include "core/text.hpp"
#include "input/value.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_values = 1'000'000;
constexpr Bytes most_expanded_text = 4 * largest_scenario;

Origin at_line(Origin start, int lines_before) {
  if (start.line != 0) start.line += std::max(lines_before, 0);
  return start;
}

[[noreturn]] void refuse_yaml(const Origin& origin, std::string_view problem) {
  throw InputError(printable(fmt::format("{}: {}", origin.text(), problem)));
}

[[noreturn]] void refuse_nesting(const Origin& origin) {
  refuse_yaml(origin, fmt::format("nesting is over the limit of {} levels", deepest_nesting));
}

[[noreturn]] void refuse_values(const Origin& origin) {
  refuse_yaml(origin, fmt::format("over the limit of {} values, with aliases expanded",
                                  grouped(most_values)));
}

/// Finds what yaml-cpp would handle badly. It misreads tabs in indentation, and it holds all of a
/// bracketed collection in memory, at a hundred times its size, before it reports any of it.
void screen(std::string_view text, const Origin& start) {
  std::size_t depth = 0;
  std::size_t commas = 0;
  int line = 0;
  bool indenting = true;
  bool tabbed = false;
  char skip_to = 0;  // The end of the comment or quoted text that we are in
  char previous = ' ';
  for (const char c : text) {
    const bool starts_word = std::string_view(" \t\n[{,:").find(previous) != std::string_view::npos;
    previous = c;
    if (c == '\n') {
      ++line;
      indenting = true;
      tabbed = false;
      skip_to = 0;
    } else if (skip_to != 0) {
      if (c == skip_to) skip_to = 0;
    } else if (c == ' ' || c == '\t' || c == '\r' || c == '\0') {
      tabbed = tabbed || (indenting && c == '\t');
    } else if (c == '#' && starts_word) {
      skip_to = '\n';
    } else {
      if (tabbed && depth == 0) {
        refuse_yaml(at_line(start, line), "the line is indented with a tab; YAML needs spaces");
      }
      indenting = tabbed = false;
      if ((c == '"' || c == '\'') && starts_word) skip_to = c;
      if ((c == '[' || c == '{') && ++depth > deepest_nesting) refuse_nesting(at_line(start, line));
      if ((c == ']' || c == '}') && depth > 0) --depth;
      if (c == ',' && depth > 0 && ++commas > most_values) refuse_values(at_line(start, line));
    }
  }
}

std::string syntax_problem(const std::string& text, const YAML::Exception& error) {
  std::istringstream lines(text);
  std::string line;
  for (int number = 0; number <= error.mark.line; ++number) std::getline(lines, line);
  std::string problem = "not valid YAML: " + error.msg;
  if (!line.empty()) problem += " in " + in_quotes(line);
  if (line.starts_with("```")) return problem + "; remove the Markdown fences";
  if (contains(text, "\u00a0")) {
    return problem + "; the file holds no-break spaces, which YAML does not count as spaces";
  }
  if (error.msg != YAML::ErrorMsg::MAP_VALUE) return problem;
  return problem + "; check the indentation, and put text that holds \": \" in quotes";
}

/// Builds a tree from the parser's events, and stops it as soon as a limit is passed.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(Origin start) : start_(std::move(start)) {}

  [[nodiscard]] ValuePtr root() const {
    return root_ ? root_ : freeze({Value::Kind::null, start_});
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On some stray characters yaml-cpp starts empty documents for ever.
    if (mark.pos == last_document_) refuse_yaml(origin(mark), "not valid YAML: stray text");
    last_document_ = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add_leaf({Value::Kind::null, origin(mark)}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    check_tag(mark, tag);
    add_leaf({Value::Kind::scalar, origin(mark), text}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) refuse_yaml(origin(mark), "an alias refers to what contains it");
    count(target->second.extent, origin(mark));
    add(target->second.value, target->second.extent, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  /// The size of a value with its aliases expanded.
  struct Extent {
    std::size_t values = 1;
    std::size_t text = 0;
    std::size_t depth = 0;
  };
  struct Anchored {
    Value value;
    Extent extent;
  };
  struct Collection {
    Value value;
    YAML::anchor_t anchor;
    Extent extent{.depth = 1};
    std::optional<Value> key;  ///< Waiting for its value
    std::unordered_map<std::string, int> key_lines;
    std::vector<ValuePtr> merges;
  };

  [[nodiscard]] Origin origin(const YAML::Mark& mark) const { return at_line(start_, mark.line); }

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,")) {
      refuse_yaml(origin(mark), "the YAML tag " + in_quotes(tag) + " has no meaning here");
    }
  }

  void count(const Extent& extent, const Origin& where) {
    if (open_.size() + extent.depth > deepest_nesting) refuse_nesting(where);
    if ((total_.values += extent.values) > most_values) refuse_values(where);
    if (static_cast<double>(total_.text += extent.text) > most_expanded_text.count()) {
      refuse_yaml(where, "over the limit of " + to_text(most_expanded_text) +
                             " of text, with aliases expanded");
    }
  }

  void add_leaf(Value value, YAML::anchor_t anchor) {
    const bool is_key =
        !open_.empty() && open_.back().value.kind == Value::Kind::map && !open_.back().key;
    const Extent extent{.values = is_key ? 0U : 1U, .text = value.text.size()};
    count(extent, value.origin);
    add(std::move(value), extent, anchor);
  }

  void open(Value::Kind kind, const YAML::Mark& mark, const std::string& tag,
            YAML::anchor_t anchor) {
    check_tag(mark, tag);
    count({.depth = 1}, origin(mark));
    open_.push_back({{kind, origin(mark)}, anchor});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    for (const ValuePtr& source : done.merges) {
      if (!is_map(source)) refuse_yaml(source->origin, "<< takes a map or a list of maps");
      for (const Value::Entry& entry : source->entries) {
        if (done.key_lines.emplace(entry.key, 0).second) done.value.entries.push_back(entry);
      }
    }
    add(std::move(done.value), done.extent, done.anchor);
  }

  void add(Value value, const Extent& extent, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = {value, extent};
    if (open_.empty()) return add_document(std::move(value));
    Collection& parent = open_.back();
    parent.extent.values += extent.values;
    parent.extent.text += extent.text;
    parent.extent.depth = std::max(parent.extent.depth, extent.depth + 1);
    if (parent.value.kind == Value::Kind::list) {
      parent.value.items.push_back(freeze(std::move(value)));
    } else if (parent.key) {
      add_entry(parent, *std::exchange(parent.key, std::nullopt), std::move(value));
    } else {
      check_key(parent, value);
      parent.key = std::move(value);
    }
  }

  void add_document(Value value) {
    if (value.kind == Value::Kind::null) return;
    if (root_) refuse_yaml(value.origin, "a second YAML document starts here; use one to a file");
    root_ = freeze(std::move(value));
  }

  void check_key(Collection& map, const Value& key) const {
    if (key.kind != Value::Kind::scalar) refuse_yaml(key.origin, "a key must be a name");
    const auto [first, fresh] = map.key_lines.emplace(key.text, key.origin.line);
    if (fresh) return;
    std::string path;
    for (const Collection& outer : open_) path += outer.key ? outer.key->text + "." : "";
    refuse_yaml(key.origin,
                fmt::format("{}{}: repeated key{}; keep one", path, key.text,
                            first->second ? fmt::format(", first on line {}", first->second) : ""));
  }

  static void add_entry(Collection& map, const Value& key, Value value) {
    value.origin = key.origin;
    if (key.text != "<<") {
      map.value.entries.push_back({key.text, freeze(std::move(value))});
    } else if (value.kind == Value::Kind::list) {
      map.merges = value.items;
    } else {
      map.merges = {freeze(std::move(value))};
    }
  }

  Origin start_;
  ValuePtr root_;
  std::vector<Collection> open_;
  std::unordered_map<YAML::anchor_t, Anchored> anchors_;
  Extent total_{.values = 0};
  int last_document_ = -1;
};

void emit(const Value& value, YAML::Emitter& out) {
  const auto is_leaf = [](const ValuePtr& item) { return item->kind <= Value::Kind::scalar; };
  switch (value.kind) {
    case Value::Kind::null:
      out << YAML::Null;
      break;
    case Value::Kind::scalar:
      out << value.text;
      break;
    case Value::Kind::list:
      if (std::ranges::all_of(value.items, is_leaf)) out << YAML::Flow;
      out << YAML::BeginSeq;
      for (const ValuePtr& item : value.items) emit(*item, out);
      out << YAML::EndSeq;
      break;
    case Value::Kind::map:
      out << YAML::BeginMap;
      for (const auto& [key, inner] : value.entries) {
        if (inner->kind != Value::Kind::null) emit(*inner, out << YAML::Key << key << YAML::Value);
      }
      out << YAML::EndMap;
  }
}

}  // namespace

ValuePtr parse_yaml(std::string_view text, const Origin& start) {
  std::string lines(text);
  // YAML allows lines that end in a bare CR, but yaml-cpp does not see them.
  if (!contains(lines, '\n')) std::ranges::replace(lines, '\r', '\n');
  screen(lines, start);
  std::istringstream stream(lines);
  TreeBuilder builder(start);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    refuse_yaml(at_line(start, error.mark.line), syntax_problem(lines, error));
  }
  return builder.root();
}

std::string to_yaml(const Value& value, YamlStyle style) {
  YAML::Emitter out;
  if (style == YamlStyle::one_line) {
    out.SetMapFormat(YAML::Flow);
    out.SetSeqFormat(YAML::Flow);
  }
  emit(value, out);
  return std::string(out.c_str()) + (style == YamlStyle::block ? "\n" : "");
}

}  // namespace fabricsim
