#include <filesystem>

#include <fmt/format.h>

#include "core/files.hpp"
#include "core/text.hpp"
#include "tests/study/workload_runs.hpp"
#include "tests/support/program.hpp"

// Expected times are sums along the critical path. On `one_switch` a message takes hop().
namespace fabricsim::trace_tests {
namespace {

using workload_runs::hop;
using workload_runs::Settings;

Result replay(const std::string& path, const Settings& settings = {},
              Engine engine = Engine::fast) {
  const std::string yaml = workload_runs::one_switch + "workload: {trace: {path: " + path + "}}";
  Result result = workload_runs::result_of(yaml, settings, engine);
  INFO(result.message);
  REQUIRE(result.timing);
  return result;
}
Duration step_time(const std::string& path, const Settings& settings = {}) {
  return replay(path, settings).timing->time;
}
std::string caveats(const std::string& path, const Settings& settings = {}) {
  return joined(replay(path, settings).warnings, "\n", &Warning::message);
}
Duration ring_allreduce(Bytes size, int ranks) { return 2 * (ranks - 1) * hop(size / ranks); }

const Settings as_recorded = {"workload.trace.collectives=recorded"};

/// One rank's profile. Launches take no time, and dates are microseconds from a date of 2023.
struct Profiled {
  std::vector<std::string> events;
  int calls = 0;

  void event(std::string_view kind, std::string_view name, int start, int end,
             std::string_view args = "") {
    events.push_back(fmt::format(
        R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 0, "tid": 1, "ts": {}.125, "dur": {}, "args": {{{}}}}})",
        kind, name, 1'694'128'201'000'000 + start, end - start, args));
  }
  int call(std::string_view name, int start, int end) {
    event("cuda_runtime", name, start, end, fmt::format(R"("correlation": {})", ++calls));
    return calls;
  }
  void kernel(int launch, int start, int end, int stream = 7, std::string_view name = "gemm",
              std::string_view args = "") {
    event("kernel", name, start, end,
          fmt::format(R"({}"stream": {}, "correlation": {})", args, stream,
                      call("cudaLaunchKernel", launch, launch)));
  }
  static std::string args_of(std::string_view name, int floats, std::string_view ranks) {
    return fmt::format(
        R"("Collective name": "{0}", "In msg nelems": {1}, "dtype": "Float", "Process Group Name": "{2}", )"
        R"("Process Group Ranks": "[{2}]", "Group size": {3}, )",
        name, floats, ranks, std::ranges::count(ranks, ',') + 1);
  }
  void collective(int launch, int start, int end, std::string_view name = "allreduce",
                  int floats = 1 << 22, std::string_view ranks = "0, 1",
                  const std::string& more = "") {
    kernel(launch, start, end, 20, "ncclDevKernel_SendRecv", more + args_of(name, floats, ranks));
  }
  void step(int start, int end, int number = 1) {
    event("user_annotation", fmt::format("ProfilerStep#{}", number), start, end);
  }
  [[nodiscard]] std::string json(int rank = 0, int world = 2) const {
    return fmt::format(
        "{{\n\"distributedInfo\": {{\"rank\": {}, \"world_size\": {}}},\n\"traceEvents\": "
        "[\n{}\n]}}\n",
        rank, world, fmt::join(events, ",\n"));
  }
};

/// Compute, an all-reduce of 16 MiB beside 50 us more of it, the optimizer, and 100 us of CPU.
Profiled ddp(int first_compute = 100, int clock = 0, int floats = 1 << 22) {
  Profiled made;
  made.step(clock, clock + 1130);
  made.kernel(clock, clock, clock + first_compute);
  made.collective(clock + 1, clock + first_compute, clock + 1000, "allreduce", floats);
  made.kernel(clock + 2, clock + first_compute, clock + first_compute + 50);
  made.kernel(clock + 3, clock + 1000, clock + 1030);
  made.call("cudaDeviceSynchronize", clock + 4, clock + 1030);
  return made;
}

TEST_CASE("a profiled step keeps its compute and its waits, around a simulated collective") {
  const Scratch scratch;
  const std::string path = scratch.write("rank0.json", ddp().json());
  for (const Engine& engine : {Engine::fast, Engine::stock}) {
    const RunTiming timing = *replay(path, {}, engine).timing;
    CHECK(timing.time == near(230_us + ring_allreduce(16_MiB, 2), 1e-6));
    const TraceResult& trace = timing.trace.value();
    CHECK(trace.measured.value() == near(1130_us));
    CHECK(trace.collectives == 1);
    CHECK(trace.bytes == 16_MiB);
    CHECK(trace.compute == near(180_us));
    CHECK(trace.recorded->exposed == near(850_us));
    CHECK(trace.predicted.exposed == near(ring_allreduce(16_MiB, 2) - 50_us, 1e-6));
    CHECK(trace.predicted.idle == near(100_us, 1e-6));
  }
  CHECK(step_time(path, as_recorded) == near(1130_us));
  CHECK(step_time(path, {"fabric.link.bandwidth=40000Gbps"}) == near(280_us));
  CHECK_THAT(caveats(path), mentions("rank 0 stands for all 2"));

  const Settings wide = {"workload.trace.ranks=8"};
  CHECK(step_time(path, wide) == near(230_us + ring_allreduce(16_MiB, 8)));
  CHECK_THAT(caveats(path, wide), mentions("runs on 8 as data parallelism"));
  CHECK_THROWS_WITH(replay(path, {wide[0], as_recorded[0]}), mentions("those of the recorded job"));
  CHECK_THROWS_WITH(replay(path, {"workload.trace.ranks=9"}), mentions("9 ranks do not fit"));
  CHECK_THROWS_WITH(replay(path, {"workload.trace.step=2"}), mentions("has step 1"));
  CHECK_THROWS_WITH(replay(path, {"workload.algorithm=pairwise"}), mentions("has no form"));
  CHECK(replay(path, {wide[0], "workload.algorithm=best"}).timing->time < step_time(path, wide));
}

TEST_CASE("a collective starts with its last rank, whatever the ranks' clocks say") {
  const Scratch scratch;
  scratch.write("a.json", ddp(100).json(0));
  scratch.write("b.json", ddp(700, 5'000'000).json(1));
  scratch.write("notes.txt", "no trace");
  CHECK(step_time(scratch.path()) == near(830_us + ring_allreduce(16_MiB, 2)));
  CHECK(step_time(scratch.path(), as_recorded) == near(1130_us));

  scratch.write("b.json", ddp(700, 0, 5).json(1));
  CHECK_THROWS_WITH(replay(scratch.path()),
                    mentions("collective 1 of group") && mentions("of 20 bytes on rank 1"));
  scratch.write("b.json", ddp().json(0));
  CHECK_THROWS_WITH(replay(scratch.path()), mentions("both of rank 0"));
}

TEST_CASE("compute waits for a collective that had ended long before, if the trace shows a wait") {
  const Scratch scratch;
  const auto time_with = [&](auto add_wait) {
    Profiled made;
    made.step(0, 130);
    made.collective(0, 0, 10);
    add_wait(made);
    made.kernel(100, 100, 130);
    return step_time(scratch.write("rank0.json", made.json()));
  };
  const Duration sending = ring_allreduce(16_MiB, 2);
  CHECK(time_with([](Profiled&) {}) == near(sending));
  CHECK(time_with([](Profiled& made) { made.call("cudaStreamWaitEvent", 50, 51); }) ==
        near(sending + 30_us));
  CHECK(time_with([](Profiled& made) {
          made.event("cpu_op", "record_param_comms", 50, 51, R"("Collective name": "wait")");
        }) == near(sending + 30_us));
  for (const int stream : {7, 8}) {
    CHECK(
        time_with([&](Profiled& made) {
          const int record = made.call("cudaEventRecord", 40, 41);
          made.event(
              "cuda_sync", "Stream Wait Event", 50, 51,
              fmt::format(
                  R"("stream": {}, "wait_on_stream": 20, "correlation": {}, "wait_on_cuda_event_record_corr_id": {})",
                  stream, made.call("cudaStreamWaitEvent", 50, 51), record));
        }) == near(sending + (stream == 7 ? 30_us : 0_us)));
  }
}

TEST_CASE("a step whose GPU runs behind its CPU is timed from one end of its work to the next") {
  Profiled made;
  for (int step = 0; step < 3; ++step) {
    made.step(1000 * step, 1000 * step + 1000, step);
    made.kernel(1000 * step, 1000 * step + 600, 1000 * step + 1500);
    made.kernel(1000 * step + 1, 1000 * step + 1500, 1000 * step + 1600, 7, "ncclKernel",
                Profiled::args_of("allreduce", 1 << 22, "0, 1"));
  }
  const Scratch scratch;
  const std::string path = scratch.write("rank0.json", made.json());
  CHECK(replay(path).timing->trace->step == "ProfilerStep#1");
  CHECK(step_time(path, as_recorded) == near(1000_us));
  CHECK(step_time(path) == near(900_us + ring_allreduce(16_MiB, 2)));
}

TEST_CASE("a kernel that is dated zero follows the one before it") {
  std::string text = ddp().json();
  const std::string date = R"("ts": 1694128201000100.125, "dur": 50)";
  const Scratch scratch;
  const std::string path = scratch.write(
      "rank0.json", text.replace(text.find(date), date.size(), R"("ts": 0, "dur": 50)"));
  CHECK(replay(path).timing->trace->compute == near(180_us));
  CHECK(step_time(path, as_recorded) == near(1130_us));
  CHECK_THAT(caveats(path), mentions("dated zero"));
}

TEST_CASE("an older profile gives sizes by shapes, and what has none is named") {
  Profiled made;
  made.event("user_annotation", "nccl:_all_gather_base", 0, 5,
             R"("Input Dims": [[1024, 512]], "Input type": ["c10::BFloat16"])");
  made.kernel(1, 1, 500, 7, "ncclKernel_SendRecv");
  made.event("user_annotation", "nccl:all_reduce", 6, 9);
  made.kernel(7, 500, 540, 7, "ncclKernel_AllReduce");
  made.kernel(10, 540, 560, 7, "void deep_ep::internode::dispatch<8>(int)");
  made.event("python_function", R"(a "quote {[ and C:\)", 0, 1);
  made.event("python_function", "a raw\nline", 0, 1);
  const Scratch scratch;
  const std::string path = scratch.write("rank0.json", "\xef\xbb\xbf" + made.json(0, 4));
  CHECK(step_time(path) == near(61_us + 3 * hop(1_MiB)));
  CHECK_THAT(caveats(path), mentions("1 allreduce") && mentions("record_shapes") &&
                                mentions("internode::dispatch") &&
                                mentions("names no process groups"));
  REQUIRE(run_program({"gzip", path}).status == 0);
  std::filesystem::rename(path + ".gz", path);
  CHECK(step_time(path) == near(61_us + 3 * hop(1_MiB)));
  CHECK_THROWS_WITH(replay(scratch.write("cut", read_file(path, 1_MiB).substr(0, 200))),
                    mentions("cut short"));
}

TEST_CASE("only data-parallel groups widen, and ranks without a trace still send") {
  Profiled made;
  made.collective(0, 0, 10, "allreduce", 1 << 20, "0, 1");
  made.collective(0, 10, 20, "allgather", 1 << 20, "0, 2");
  const Scratch scratch;
  const std::string path = scratch.write("rank0.json", made.json(0, 4));
  const RunTiming wide = *replay(path, {"workload.ranks=8"}).timing;
  CHECK(wide.time == near(ring_allreduce(4_MiB, 2) + 3 * hop(2_MiB)));
  CHECK(wide.tiers[0].bytes == near(2 * 8 * (4_MiB + 6_MiB)));
  CHECK(step_time(path, {"workload.ranks=8", "workload.trace.data_parallel=['0, 1']"}) ==
        near(ring_allreduce(4_MiB, 4) + hop(4_MiB)));
  CHECK_THROWS_WITH(replay(path, {"workload.ranks=6"}), mentions("whole copies of the 4"));
}

TEST_CASE("a job's size follows from its outermost groups, if the trace has none") {
  Profiled made;
  made.collective(0, 0, 10, "allreduce", 1 << 20, "0, 1");
  made.collective(0, 10, 20, "allreduce", 1 << 20, "0, 2");
  const Scratch scratch;
  const std::string path =
      scratch.write("a.json", fmt::format("[{}]", fmt::join(made.events, ",")));
  CHECK(replay(path).timing->trace.value().ranks == 4);
  CHECK_THAT(caveats(path), mentions("taken to have the 4 ranks"));
}

TEST_CASE("under hybrid sharding only the replicas widen") {
  const auto described = [](const char* text) {
    return fmt::format(R"("Process Group Description": "{}", )", text);
  };
  Profiled made;
  made.collective(0, 0, 10, "allreduce", 1 << 20, "0, 1",
                  described("INTRA_PARTIAL_DATA_PARALLEL_GROUP_WITH_CP"));
  made.collective(0, 10, 20, "allreduce", 1 << 21, "0, 2",
                  described("INTER_PARTIAL_DATA_PARALLEL_GROUP_WITH_CP"));
  const Scratch scratch;
  CHECK(step_time(scratch.write("a.json", made.json(0, 4)), {"workload.ranks=8"}) ==
        near(ring_allreduce(4_MiB, 2) + ring_allreduce(8_MiB, 4)));
}

TEST_CASE("uneven splits, missing gradients and an idle GPU are pointed out") {
  const Scratch scratch;
  for (const std::string splits : {"2, 2", "0, 4"}) {
    Profiled made;
    made.step(0, 1000);
    made.kernel(0, 0, 10);
    made.collective(1, 10, 20, "all_to_all", 4, "0, 1",
                    R"("In split size": "[)" + splits + R"(]", )");
    const std::string path = scratch.write("a.json", made.json());
    CHECK(contains(caveats(path), "unequal amounts") == (splits == "0, 4"));
    CHECK_THAT(caveats(path, {"workload.ranks=8"}), mentions("carry only 16 B"));
    CHECK(replay(path).timing->limited_by == Limit::cpu);
  }
  CHECK_THAT(caveats(scratch.write("a.json", ddp().json()), {"workload.ranks=8"}),
             !mentions("gradients"));
  scratch.write("b.json", "");
  CHECK_THROWS_WITH(replay(scratch.path()), mentions("b.json: not a trace: it is empty"));
}

TEST_CASE("an all-to-all follows its splits, if every rank has recorded them") {
  const Scratch scratch;
  for (int rank = 0; rank < 3; ++rank) {
    Profiled made;
    made.collective(0, 0, 10, "all_to_all", 3 << 20, "0, 1, 2",
                    R"("In split size": "[5, 0, 0]", )");
    scratch.write(fmt::format("{}.json", rank), made.json(rank, 3));
  }
  // Rank 0 receives both of the other buffers.
  CHECK(step_time(scratch.path()) == near(hop(24_MiB)));
  CHECK(step_time(scratch.path(), {"workload.algorithm=auto"}) > hop(24_MiB));
  CHECK(step_time(scratch.path(), {"workload.algorithm=best"}) == near(hop(24_MiB)));
  CHECK_THAT(caveats(scratch.path()), !mentions("unequal amounts"));
  CHECK_THAT(caveats(scratch.path(), {"workload.ranks=6"}), mentions("unequal amounts"));
}

TEST_CASE("a batch of sends and receives runs at once, if the peer was recorded") {
  const Scratch scratch;
  for (const int rank : {0, 1}) {
    Profiled made;
    for (const auto& [name, key] : {std::pair("send", "Dst"), std::pair("recv", "Src")}) {
      made.event("cpu_op", "record_param_comms", 0, 0,
                 Profiled::args_of(name, 1 << 20, "0, 1") +
                     fmt::format(R"("{} Rank": {})", key, 1 - rank));
    }
    made.kernel(1, 1, 900, 20, "ncclDevKernel_SendRecv");
    scratch.write(fmt::format("{}.json", rank), made.json(rank));
  }
  CHECK(step_time(scratch.path()) == near(1_us + hop(4_MiB)));
  CHECK(step_time(scratch.path("0.json")) == near(900_us));
  CHECK_THAT(caveats(scratch.path("0.json")), mentions("their peers' traces are missing"));
}

// Protobuf, by its wire format.

std::string varint(std::uint64_t value) {
  return value < 128 ? std::string(1, static_cast<char>(value))
                     : static_cast<char>(value % 128 + 128) + varint(value / 128);
}
std::string number(std::uint64_t field, std::uint64_t value) {
  return varint(field << 3) + varint(value);
}
std::string sized(const std::string& bytes) { return varint(bytes.size()) + bytes; }
std::string part(std::uint64_t field, const std::string& bytes) {
  return varint(field << 3 | 2) + sized(bytes);
}
std::string attribute(const std::string& name, std::uint64_t value, std::uint64_t field = 9) {
  return part(10, part(1, name) + number(field, value));
}
std::string node(std::uint64_t id, std::uint64_t type, const std::string& rest) {
  return sized((id == 0 ? "" : number(1, id)) + number(3, type) + rest);
}
const std::string chakra_head = sized(part(1, "0.0.4"));

TEST_CASE("a Chakra trace follows its data_deps, its groups and its eager sends") {
  const Scratch scratch;
  const auto write_rank = [&](int rank, const std::string& more = "") {
    const std::string size = attribute("comm_size", 1 << 20, 13);
    scratch.write(
        fmt::format("job.{}.et", rank),
        chakra_head + node(0, 4, number(7, 30) + part(4, varint(99))) + node(1, 4, number(7, 40)) +
            node(2, 7, part(5, varint(0) + varint(1)) + attribute("is_cpu_op", 1, 27)) +
            node(3, 7,
                 number(5, 2) + size + attribute("comm_type", 2, 7) +
                     part(10, part(1, "pg_name") + part(29, rank < 2 ? "a" : "b"))) +
            node(4, 5, number(5, 3) + size + attribute("comm_dst", (rank + 1) % 4)) +
            node(5, 6, number(5, 4) + size + attribute("comm_src", (rank + 3) % 4)) + more);
  };
  for (int rank = 0; rank < 4; ++rank) write_rank(rank);
  CHECK_THROWS_WITH(replay(scratch.path("job")),
                    mentions("group \"a\", whose ranks are not listed"));
  scratch.write("job.json", R"({"a": [0, 1], "b": [2, 3]})");
  const RunTiming timing = *replay(scratch.path("job")).timing;
  CHECK(timing.time == near(70_us + 2 * hop(1_MiB)));
  CHECK(timing.trace->collectives == 1);
  CHECK(timing.trace->compute == near(70_us));
  CHECK(step_time(scratch.path(), {"workload.trace.element_bytes=2"}) ==
        near(70_us + 2 * hop(2_MiB)));
  write_rank(3, node(6, 4, number(5, 7)) + node(7, 4, number(5, 6)));
  CHECK_THROWS_WITH(replay(scratch.path()), mentions("on rank 3 waits for itself"));
  write_rank(3, node(6, 4, number(7, 300)).substr(0, 4));
  CHECK_THROWS_WITH(replay(scratch.path()), mentions("job.3.et: the file is cut short"));
}

TEST_CASE("SimAI's layers run forward and back, and only weight gradients overlap") {
  const Scratch scratch;
  const auto with_header = [&](const std::string& header) {
    return scratch.write(
        "layers.txt",
        header +
            "\r\n2\r\n"
            "a\t-1\t1000 ALLREDUCE 1048576  2000 NONE 0  3000 NONE 0  0\r\n"
            "b\t-1\t4000 NONE 0  5000 ALLGATHER 2097152  6000 ALLREDUCE 8388608  0\r\n");
  };
  const std::string tp = "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 ";
  const Duration expected =
      16_us + ring_allreduce(1_MiB, 2) + hop(1_MiB) + ring_allreduce(8_MiB, 4);
  CHECK(step_time(with_header(tp)) == near(expected));
  CHECK(step_time(with_header(tp + "checkpoints: 1 0 checkpoint_initiates: 1 1")) ==
        near(expected + 1_us + ring_allreduce(1_MiB, 2)));
  const std::string stages = with_header(tp + "pp: 2 all_gpus: 8 pp_comm 64");
  CHECK(step_time(stages) == near(expected - ring_allreduce(8_MiB, 4) + ring_allreduce(8_MiB, 2)));
  CHECK_THAT(caveats(stages), mentions("leaves out the pipeline's bubble"));
  CHECK_THROWS_WITH(replay(with_header(tp + "all_gpus: 7")),
                    mentions("layers.txt:1: all_gpus (7)"));
  CHECK_THROWS_WITH(
      replay(scratch.write("short.txt", "DATA\n2\na -1 1 NONE 0 1 NONE 0 1 NONE 0 1")),
      mentions("but counts 2"));
}

TEST_CASE("what is no trace, or is past a limit, is refused with its cause") {
  const Scratch scratch;
  const std::string whole = ddp().json();
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is empty"},
           {"[INFO] loss 3.2", "neither the JSON"},
           {R"({"schema": "1.0.1", "nodes": []})", "has no times"},
           {R"({"workload_graph": []})", "give the .et files"},
           {Profiled().json(), "no GPU events"},
           {whole.substr(0, whole.size() / 2), "cut short"},
           {whole + whole, "a file for each rank"}}) {
    CHECK_THROWS_WITH(replay(scratch.write("file", text)), mentions(cause));
  }
  const std::string path =
      scratch.write("file", R"({"traceEvents": [)" + fmt::format("{:20000000}", ""));
  REQUIRE(run_program({"gzip", "--keep", path}).status == 0);
  CHECK_THROWS_WITH(replay(path + ".gz"), mentions("over the limit of 200 times"));
  std::filesystem::resize_file(path, std::uintmax_t{9} << 30);
  CHECK_THROWS_WITH(replay(path), mentions("over the limit of 8 GiB"));
}

}  // namespace
}  // namespace fabricsim::trace_tests
