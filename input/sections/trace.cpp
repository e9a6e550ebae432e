#include "input/formats/trace/files.hpp"
#include "input/sections/workload_kinds.hpp"

namespace fabricsim {
namespace {

struct TraceKeys {
  TraceSpec spec;
  traces::TraceOptions options;
};

Form trace_ranks_form() {
  return Form::either({takes::count(1, most_gpus).form, takes::name({"all"}).form});
}

void read_trace_ranks(const Section& given, TraceKeys& keys) {
  keys.spec.all_ranks = same_name(given.text(), "all");
  if (!keys.spec.all_ranks) keys.spec.ranks = given.count(1, most_gpus);
}

const Keys<TraceKeys>& trace_keys() {
  using traces::TraceOptions;
  const auto read_groups = [](const Section& given, TraceOptions& options) {
    options.groups = given.file()->text;
  };
  static const Keys<TraceKeys> keys =
      Keys<TraceKeys>{
          {"path", takes::text().form, "A file, a folder, or the prefix of Chakra's files"},
          {"ranks", trace_ranks_form(), read_trace_ranks,
           "Widens a data-parallel job; by default those of the recorded one"}} +
      Keys<TraceSpec>{{"collectives", &TraceSpec::recorded_times,
                       takes::choice<bool>({{"simulated", false}, {"recorded", true}}),
                       "Whether they run on the fabric, or take their recorded times"},
                      {"data_parallel", &TraceSpec::data_parallel, takes::list(takes::text()),
                       "The process groups that ranks widens"}}
          .within<TraceKeys>(&TraceKeys::spec) +
      Keys<TraceOptions>{
          {"step", &TraceOptions::step, takes::count(0, Section::any_count - 1),
           "The number of the ProfilerStep to replay"},
          {"groups", takes::text().form, read_groups, "Chakra's JSON file of process groups"},
          {"element_bytes", &TraceOptions::element_bytes, takes::real(0.125, 16),
           "For a Chakra trace whose sizes count elements"}}
          .within<TraceKeys>(&TraceKeys::options);
  return keys;
}

const Form& trace_form() {
  static const Form form =
      placement_keys()
          .form()
          .with(algorithm_keys().form().parts)
          .with({Form::either({takes::text().form, trace_keys().form()})
                     .named("trace",
                            "A recorded job: PyTorch profiler JSON, Chakra, or SimAI's text")});
  return form;
}

WorkloadSpec read_trace_workload(const Section& workload) {
  allow_only(workload, trace_form(), "trace",
             "cannot be given with trace, whose files say all that is sent");
  const Section trace = workload["trace"];
  TraceKeys keys = trace.is_map() ? trace_keys().read(trace) : TraceKeys();
  if (trace.is_map() && trace["ranks"]) {
    workload["ranks"].forbid("cannot be given with trace.ranks, which means the same");
  } else if (workload["ranks"]) {
    read_trace_ranks(workload["ranks"], keys);
  }
  algorithm_keys().read_into(keys.spec.request, workload);

  const Section path = trace.is_map() ? trace["path"] : trace;
  if (const std::shared_ptr<traces::TraceFiles> files = path.trace_files()) {
    try {
      keys.spec.replay = files->replay(keys.options);
    } catch (const InputError& error) {
      trace.fail(error.field(), error.message());
    }
  }
  return {read_placement(workload), std::move(keys.spec)};
}

}  // namespace

WorkloadReader trace_reader() { return {"trace", trace_form(), read_trace_workload}; }

}  // namespace fabricsim
