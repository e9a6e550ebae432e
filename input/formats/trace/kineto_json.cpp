#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include <fmt/core.h>
#include <simdjson.h>

#include "core/names.hpp"
#include "core/text.hpp"
#include "fabrics/spec.hpp"
#include "input/formats/trace/json_cutter.hpp"
#include "input/formats/trace/kineto.hpp"

namespace fabricsim::traces {
namespace {

namespace json = simdjson::ondemand;
static_assert(TraceStream::padding >= simdjson::SIMDJSON_PADDING);

/// The text of a number or a plain string at the start of `token`, without its quotes.
std::string_view bare(std::string_view token) {
  token.remove_prefix(std::min(token.find_first_not_of(": \t\r\n"), token.size()));
  if (!token.starts_with('"')) return token.substr(0, token.find_first_of(",}] \t\r\n"));
  return token.substr(1, token.find('"', 1) - 1);
}

/// The value of an event's own key, found without parsing it; or empty.
std::string_view peek(std::string_view event, std::string_view quoted_key) {
  for (std::size_t at = 0; (at = event.find(quoted_key, at)) != event.npos;) {
    at = event.find_first_not_of(" \t\r\n", at + quoted_key.size());
    if (at != event.npos && event[at] == ':') return bare(event.substr(at));
  }
  return "";
}

template <class Number = std::int64_t>
std::optional<Number> number_in(std::string_view text) {
  if (text.ends_with(".0") && text.size() > 2) text.remove_suffix(2);  // As pandas saves a count
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// From microseconds. A double alone would lose the decimals of a date since 1970.
std::optional<std::int64_t> nanoseconds_in(std::string_view text) {
  constexpr double latest = 4e15;  // The sum of two still fits
  const std::size_t point = contains(text, 'e', 'E') ? 0 : std::min(text.find('.'), text.size());
  const auto whole = point == 0 ? 0 : number_in(text.substr(0, point));
  const auto rest = point == text.size() ? 0 : number_in<double>(text.substr(point));
  if (text.empty() || text[0] == '-' || !whole || !rest) return std::nullopt;
  if (!(static_cast<double>(*whole) + *rest < latest)) return std::nullopt;
  return *whole * 1000 + std::llround(*rest * 1000);
}

/// Old releases write "stream 7", and ROCm an address.
std::int64_t id_in(std::string_view text) {
  if (text.starts_with("stream ")) text.remove_prefix(7);
  const auto number = number_in(text);
  return number ? *number : static_cast<std::int64_t>(std::hash<std::string_view>()(text) >> 1);
}

std::optional<std::uint32_t> count_in(std::string_view text) {
  const auto count = number_in<std::uint32_t>(text);
  return count <= most_gpus ? count : std::nullopt;
}

/// From "[0, 8, 16, ...]", as far as it goes.
template <class Number>
std::vector<Number> list_in(std::string_view list,
                            std::optional<Number> (*parse)(std::string_view)) {
  std::vector<Number> numbers;
  for (std::size_t at = 0; at < list.size(); at = list.find(',', at + 1)) {
    const std::optional<Number> number = parse(bare(list.substr(at + 1)));
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

/// By the name of a ScalarType, or of its C++ type.
std::optional<Bytes> element_size(std::string_view type) {
  static const std::map<std::string, int, std::less<>> sizes = {{"bool", 1},
                                                                {"byte", 1},
                                                                {"char", 1},
                                                                {"signed char", 1},
                                                                {"unsigned char", 1},
                                                                {"half", 2},
                                                                {"bfloat16", 2},
                                                                {"short", 2},
                                                                {"short int", 2},
                                                                {"uint16", 2},
                                                                {"int", 4},
                                                                {"unsigned int", 4},
                                                                {"uint32", 4},
                                                                {"float", 4},
                                                                {"long", 8},
                                                                {"long int", 8},
                                                                {"uint64", 8},
                                                                {"double", 8},
                                                                {"complexfloat", 8},
                                                                {"complex<float>", 8},
                                                                {"complexdouble", 16},
                                                                {"complex<double>", 16}};
  const std::string name = lower_case(type.starts_with("c10::") ? type.substr(5) : type);
  if (name.starts_with("float8") || name.starts_with("float4")) return 1_B;
  const auto found = sizes.find(name);
  return found == sizes.end() ? std::nullopt : std::optional(Bytes(found->second));
}

RuntimeCall::Kind kind_of_call(std::string_view name) {
  using enum RuntimeCall::Kind;
  if (contains(name, "Memcpy")) return contains(name, "Async") ? other : blocking_copy;
  if (contains(name, "StreamWaitEvent")) return stream_wait;
  if (!contains(name, "Synchronize")) return other;
  return contains(name, "Stream")  ? stream_sync
         : contains(name, "Event") ? event_sync
                                   : device_sync;
}

/// The fields of one event. Its texts last until the next is parsed.
struct Event {
  std::string_view name;
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> time;
  std::int64_t device = 0;  ///< Or the process
  std::int64_t thread = 0;
  std::optional<std::int64_t> stream;
  std::int64_t correlation = -1;
  std::int64_t awaited_stream = -1;
  std::int64_t event_record = -1;
  CollectiveArgs collective;
  std::optional<double> in_elements;
  std::optional<double> out_elements;
  std::optional<Bytes> element;
  std::vector<double> tensor_elements;
  std::vector<std::optional<Bytes>> tensor_types;
};

class KinetoReader {
 public:
  explicit KinetoReader(TraceStream& stream) : cutter_(stream) { file_.file = stream.name(); }

  std::optional<KinetoFile> read(std::string& other) {
    bool has_events = false;
    other = "it is JSON, but has no traceEvents";
    try {
      if (cutter_.take('[')) {
        read_events();
        has_events = !file_.gpu_events.empty();
      }
      for (const bool is_object = cutter_.take('{'); is_object && !cutter_.take('}');) {
        const std::string key(bare(cutter_.value()));
        if (!cutter_.take(':')) cutter_.fail("not valid JSON: a colon is missing");
        if (const char* const kind = has_events ? nullptr : other_kind(key)) {
          other = kind;
          return std::nullopt;
        }
        if (key == "traceEvents" && cutter_.take('[')) {
          has_events = true;
          read_events();
        } else if (const std::string_view value = cutter_.value(); key == "distributedInfo") {
          if (value.starts_with('{')) read_job(value);
        }
      }
    } catch (const simdjson::simdjson_error& error) {
      cutter_.fail(fmt::format("not valid JSON: {}", error.what()),
                   "if a name there holds a raw quote or backslash, profile without with_stack");
    }
    if (!has_events) return std::nullopt;
    if (!cutter_.at_end())
      cutter_.fail("more follows the end of the JSON", "keep a file for each rank");
    keep_busiest_gpu();
    link_events(file_);
    return std::move(file_);
  }

 private:
  static const char* other_kind(std::string_view key) {
    if (key == "nodes") {
      return "it is PyTorch's execution trace of the host, which has no times; give the profiler's "
             "trace of the same run";
    }
    if (key != "workload_graph" && key != "attr") return nullptr;
    return "it is a Chakra trace as JSON; give the .et files that it was made from";
  }

  json::document parse(std::string_view text) {
    return parser_.iterate(text.data(), text.size(), text.size() + TraceStream::padding);
  }

  void read_job(std::string_view text) {
    json::document document = parse(text);
    for (json::field field : document.get_object()) {
      const std::string_view key = field.unescaped_key();
      json::value value = field.value();
      if (key == "rank" || key == "world_size") {
        const std::string_view given = bare(value.raw_json_token());
        if (!count_in(given) && given != "-1")
          cutter_.fail(fmt::format("{} is {}, not 0 to {}", key, in_quotes(given), most_gpus));
        (key == "rank" ? file_.rank : file_.world) = count_in(given);
      } else if (key == "pg_config" && value.type() == json::json_type::array) {
        for (json::object group : value.get_array()) read_group(group);
      }
    }
  }

  void read_group(json::object object) {
    ProcessGroup group;
    for (json::field field : object) {
      const std::string_view key = field.unescaped_key();
      json::value value = field.value();
      if (key == "pg_name") group.name = bare(value.raw_json_token());
      if (key == "pg_desc") group.description = bare(value.raw_json_token());
      if (key != "ranks" || value.type() != json::json_type::array) continue;
      for (json::value rank : value.get_array())
        group.members.push_back(count_in(bare(rank.raw_json_token())).value_or(most_gpus));
    }
    file_.groups[group.name] = group;
  }

  void read_events() {
    while (!cutter_.take(']')) {
      const std::string_view text = cutter_.value();
      if (peek(text, "\"ph\"") != "X") continue;
      // Releases before 1.12 have other names for the categories.
      const std::string_view category = peek(text, "\"cat\"");
      if (category == "kernel" || category == "Kernel") {
        add_gpu_event(parse_event(text), Activity::compute);
      } else if (category.starts_with("gpu_mem") || category == "Memcpy" || category == "Memset") {
        add_gpu_event(parse_event(text), Activity::copy);
      } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
        const Event event = parse_event(text);
        file_.calls.push_back(
            {span_of(event), event.correlation, thread_of(event), kind_of_call(event.name)});
      } else if (category == "cuda_sync") {
        const Event event = parse_event(text);
        file_.syncs[event.correlation] = {stream_of(event.device, event.stream.value_or(-1)),
                                          stream_of(event.device, event.awaited_stream),
                                          event.event_record};
      } else if (category == "cpu_op" || category == "user_annotation" || category == "Operator") {
        add_host_event(text);
      }
    }
  }

  /// Most are not parsed, since only their dates count, and those only in a trace without steps.
  void add_host_event(std::string_view text) {
    constexpr std::string_view step_mark = "ProfilerStep#";
    const std::string_view name = peek(text, "\"name\"");
    const bool is_record = name == "record_param_comms";
    if (is_record || name.starts_with("nccl:") || name.starts_with("gloo:")) {
      using enum Annotation::Kind;
      Event event = parse_event(text);
      if (!is_record) size_by_tensors(event);
      file_.annotations.push_back({span_of(event),
                                   is_record        ? record
                                   : name[0] == 'n' ? nccl
                                                    : gloo,
                                   thread_of(event), std::move(event.collective)});
      return;
    }
    const auto start = nanoseconds_in(peek(text, "\"ts\""));
    const auto time = nanoseconds_in(peek(text, "\"dur\""));
    const bool is_step = name.starts_with(step_mark);
    if (!is_step && (!start || !time)) return;
    const Interval span = span_of({.start = start, .time = time});
    if (!is_step) return;
    if (const auto step = number_in<std::uint32_t>(name.substr(step_mark.size())))
      file_.steps.try_emplace(*step, span);
  }

  /// Before late 2023, only the shapes of the inputs gave a collective's size.
  static void size_by_tensors(Event& event) {
    if (event.collective.name.empty()) event.collective.name = event.name.substr(5);
    const std::size_t tensors = event.tensor_elements.size();
    if (event.collective.input || tensors == 0 || tensors != event.tensor_types.size()) return;
    Bytes all;
    for (std::size_t tensor = 0; tensor < tensors; ++tensor) {
      if (!event.tensor_types[tensor] || event.tensor_elements[tensor] < 0) return;
      all += *event.tensor_types[tensor] * event.tensor_elements[tensor];
    }
    event.collective.input = all;
  }

  void add_gpu_event(Event event, Activity activity) {
    const std::string_view name = event.name.substr(event.name.starts_with("void ") ? 5 : 0);
    const bool is_nccl =
        name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("mscclKernel");
    GpuEvent& added = file_.gpu_events.emplace_back(GpuEvent{
        span_of(event, /*on_host=*/false), event.correlation, name_of(event.name),
        stream_of(event.device, std::max<std::int64_t>(event.stream.value_or(event.thread), 0))});
    added.activity = is_nccl ? Activity::communication : activity;
    ++events_by_device_[event.device];
    if (!is_nccl || event.collective.name.empty()) return;
    added.args = static_cast<std::uint32_t>(file_.args.size());
    file_.args.push_back(std::move(event.collective));
  }

  /// A rank is one GPU.
  void keep_busiest_gpu() {
    if (events_by_device_.size() < 2) return;
    const std::int64_t busiest =
        std::ranges::max_element(events_by_device_, {}, [](auto& of) { return of.second; })->first;
    std::vector<bool> kept(file_.names.size());
    for (const auto& [stream, name] : streams_) kept[name] = stream.first == busiest;
    std::erase_if(file_.gpu_events, [&](const GpuEvent& event) { return !kept[event.stream]; });
    file_.warnings.push_back(
        {"not-replayed",
         fmt::format("a file has work on {} GPUs, of which only the busiest is replayed",
                     events_by_device_.size())});
  }

  Event parse_event(std::string_view text) {
    Event event;
    json::document document = parse(text);
    for (json::field field : document.get_object()) {
      const std::string_view key = field.unescaped_key();
      json::value value = field.value();
      const auto token = [&] { return bare(value.raw_json_token()); };
      if (key == "name") {
        event.name = value.get_string();
      } else if (key == "ts") {
        event.start = nanoseconds_in(token());
      } else if (key == "dur") {
        event.time = nanoseconds_in(token());
      } else if (key == "pid") {
        event.device = id_in(token());
      } else if (key == "tid") {
        event.thread = id_in(token());
      } else if (key == "args") {
        for (json::field arg : value.get_object()) {
          const std::string_view name = arg.unescaped_key();
          read_arg(name, arg.value(), event);
        }
      }
    }
    if (event.element && event.in_elements)
      event.collective.input = *event.element * *event.in_elements;
    if (event.element) event.collective.output = *event.element * event.out_elements.value_or(0);
    return event;
  }

  void read_arg(std::string_view key, json::value value, Event& event) const {
    const auto token = [&] { return bare(value.raw_json_token()); };
    CollectiveArgs& collective = event.collective;
    if (key == "correlation") event.correlation = id_in(token());
    if (key == "stream") event.stream = id_in(token());
    if (key == "wait_on_stream") event.awaited_stream = id_in(token());
    if (key == "wait_on_cuda_event_record_corr_id") event.event_record = id_in(token());
    if (key == "dtype") event.element = element_size(token());
    if (key.empty() || !is_capital(key[0])) return;
    if (key == "Collective name") collective.name = token();
    if (key == "In msg nelems") event.in_elements = elements_in(token());
    if (key == "Out msg nelems") event.out_elements = elements_in(token());
    if (key == "Group size") collective.group_size = count_in(token()).value_or(0);
    if (key == "Process Group Name") collective.group = token();
    if (key == "Process Group Description") collective.description = token();
    if (key == "Process Group Ranks") collective.members = list_in(token(), count_in);
    if (key == "In split size") collective.splits = list_in(token(), number_in<std::uint64_t>);
    if (key == "Global rank start") collective.first_member = count_in(token());
    if (key == "Global rank stride") collective.stride = count_in(token()).value_or(0);
    if (key == "Src Rank" || key == "Dst Rank")
      collective.peer = count_in(token()).value_or(no_index);
    if (key == "Seq") collective.sequence = number_in(token());
    if (key == "Input type") {
      for (json::value type : value.get_array())
        event.tensor_types.push_back(element_size(bare(type.raw_json_token())));
    }
    if (key == "Input Dims") {
      for (json::array dims : value.get_array()) {
        double elements = 1;  // Negative for a list of tensors
        for (json::value dim : dims) {
          const auto length = number_in<std::uint64_t>(bare(dim.raw_json_token()));
          elements =
              length && elements >= 0 ? checked(elements * static_cast<double>(*length)) : -1;
        }
        event.tensor_elements.push_back(elements);
      }
    }
  }

  [[nodiscard]] double elements_in(std::string_view text) const {
    return checked(number_in<double>(text).value_or(-1));
  }
  [[nodiscard]] double checked(double elements) const {
    if (!(elements >= 0 && elements < 1e15))
      cutter_.fail("a tensor's size is not a count of its elements");
    return elements;
  }

  Interval span_of(const Event& event, bool on_host = true) {
    if (!event.start || !event.time)
      cutter_.fail("an event needs ts and dur, as microseconds from 0 up");
    const Interval span{*event.start, *event.start + *event.time};
    if (on_host) file_.host_end = std::max(file_.host_end, span.end);
    Interval& whole = file_.whole;
    // The profiler dates some events zero by mistake, far from all the others.
    constexpr std::int64_t far = 1'000'000'000'000;
    const bool misdated = span.start == 0 && whole.start > far;
    if (whole.end == 0 || (whole.start == 0 && span.start > far)) whole = span;
    if (!misdated) whole = {std::min(whole.start, span.start), std::max(whole.end, span.end)};
    return span;
  }

  std::uint32_t name_of(std::string_view name) {
    const auto [entry, is_new] = names_.try_emplace(std::string(name), file_.names.size());
    if (is_new) file_.names.emplace_back(name);
    return entry->second;
  }
  std::uint32_t stream_of(std::int64_t device, std::int64_t stream) {
    if (stream < 0) return no_index;
    const auto [entry, is_new] = streams_.try_emplace({device, stream}, file_.names.size());
    if (is_new) file_.names.push_back(fmt::format("stream {}", stream));
    return entry->second;
  }
  std::uint32_t thread_of(const Event& event) {
    return threads_.try_emplace(event.thread, threads_.size()).first->second;
  }

  JsonCutter cutter_;
  json::parser parser_;
  KinetoFile file_;
  std::unordered_map<std::string, std::uint32_t> names_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> streams_;  ///< By device and id
  std::map<std::int64_t, std::uint32_t> threads_;
  std::map<std::int64_t, std::size_t> events_by_device_;
};

}  // namespace

std::optional<KinetoFile> read_kineto(TraceStream& stream, std::string& other) {
  return KinetoReader(stream).read(other);
}

}  // namespace fabricsim::traces
