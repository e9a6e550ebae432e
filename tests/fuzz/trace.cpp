// Sources: input/formats/trace/chakra.cpp input/formats/trace/chakra_nodes.cpp
// Sources: input/formats/trace/files.cpp input/formats/trace/json_cutter.cpp
// Sources: input/formats/trace/kineto.cpp input/formats/trace/kineto_collectives.cpp
// Sources: input/formats/trace/kineto_json.cpp input/formats/trace/kineto_step.cpp
// Sources: input/formats/trace/simai.cpp input/formats/trace/stream.cpp workloads/trace/cast.cpp
// Sources: workloads/trace/match.cpp workloads/trace/milestones.cpp workloads/trace/order.cpp
// Sources: workloads/trace/replay.cpp core/errors.cpp core/files.cpp core/format.cpp
// Sources: core/names.cpp core/parse.cpp core/warnings.cpp
// Libraries: -lfmt -lsimdjson -lz
#include "input/formats/trace/files.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "workloads/trace/cast.hpp"

/// The samples decide the parser: the profiler's JSON, Chakra's protobuf or SimAI's text.
void fabricsim::fuzz(std::string_view input) {
  const TraceSpec spec{traces::TraceFiles("job.0.et", input).replay({})};
  const traces::Recording& recording = spec.replay->recording;
  if (recording.world > 64 || recording.stages > 4) return;
  const traces::Cast cast(spec, recording.world * recording.stages * (1 + input.size() % 2));
  for (const traces::Exchange& exchange : spec.replay->exchanges)
    static_cast<void>(cast.groups_of(exchange));
}
