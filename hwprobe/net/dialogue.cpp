#include "hwprobe/net/dialogue.hpp"

#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "hwprobe/json.hpp"

namespace fabricsim::netprobe {
namespace {

constexpr const char* peer_source = "the peer's message";

std::string control_message(const std::string& type, Json body = Json::object()) {
  body["version"] = probe_format_version;
  body["type"] = type;
  return probe_json_text(body, -1);
}

[[noreturn]] void throw_peer_failure(const JsonField& message) {
  const std::string text =
      fmt::format("the peer stopped: {:.500}", printable(message["message"].as<std::string>()));
  const auto status = static_cast<ExitStatus>(message["status"].as<int>({1, 4}));
  if (status == ExitStatus::no_hardware) throw MissingHardware(text);
  if (status == ExitStatus::fault) throw std::runtime_error(text);
  throw Unfinished(text);
}

/// Gives the next message to `read` if it is of that type. An empty type takes any.
template <class Read>
auto receive_message(ControlSocket& socket, Duration deadline, const std::string& type, Read read) {
  try {
    const Json document = parse_versioned_json(socket.receive(deadline), peer_source);
    const JsonField message(document, peer_source);
    if (message["type"].as<std::string>() == "error") throw_peer_failure(message);
    if (!type.empty() && message["type"].as<std::string>() != type) message["type"].refuse(type);
    return read(message);
  } catch (const InputError& error) {
    throw Unfinished(printable(error.what()));
  }
}

NetResult result_in(const JsonField& message) {
  const ProbeResult result = read_probe_result(message["result"].as<std::string>(), peer_source);
  if (!std::holds_alternative<NetResult>(result)) message["result"].refuse("that of probe net");
  return std::get<NetResult>(result);
}

/// `most` holds the limits of a step that is read.
void step_members(JsonMembers& members, NetStep& step, const NetStep& most) {
  members("operation", step.operation);
  members("size", step.size, {1, most.size});
  members("burst", step.burst, {1, static_cast<unsigned>(most.burst)});
  members("answer_size", step.answer_size, {1, most.size});
  members("nics", step.nics, {1, static_cast<unsigned>(most.nics)});
  members("rounds", step.rounds, {1, most_iterations});
  members("repeats", step.repeats, {1, most_repeats});
  members("seed", step.seed);
}

}  // namespace

void json_members(JsonMembers& members, EndpointAddress& address) {
  members("name", address.name);
  members.expect(address.name.size() <= longest_endpoint_name, "name", "a shorter name");
  members("base", address.base);
  members("key", address.key);
}

Dialogue::Dialogue(ControlSocket socket, Duration timeout)
    : socket_(std::move(socket)), timeout_(timeout) {}

void Dialogue::meet(const std::string& stage, std::optional<Duration> deadline) {
  socket_.send(control_message(stage), timeout_);
  receive_message(socket_, deadline.value_or(timeout_), stage, [](const JsonField&) {});
}

void Dialogue::send(const Introduction& own) {
  socket_.send(control_message("introduction", {{"host", own.host},
                                                {"request", to_json_text(own.request)},
                                                {"endpoints", json_of(own.endpoints)},
                                                {"pinned", own.pinned},
                                                {"gpu_direct", own.gpu_direct}}),
               timeout_);
}

Introduction Dialogue::receive_introduction() {
  return receive_message(socket_, timeout_, "introduction", [](const JsonField& message) {
    return Introduction{printable(message["host"].as<std::string>()).substr(0, 255),
                        read_net_request(message["request"].as<std::string>()),
                        message["endpoints"].as<std::vector<EndpointAddress>>(),
                        message["pinned"].as<bool>(),
                        message.has("gpu_direct") && message["gpu_direct"].as<bool>()};
  });
}

void Dialogue::send(std::optional<NetStep> step, const std::optional<NetResult>& so_far) {
  JsonMembers members;
  if (step) step_members(members, *step, {});
  if (so_far) members.json["result"] = to_json_text(*so_far);
  socket_.send(control_message("step", members.json), timeout_);
}

std::optional<NetStep> Dialogue::receive_step(const NetRequest& agreed, int nics,
                                              const ProbeReport& report) {
  const NetStep most{.size = static_cast<std::size_t>(agreed.sizes.back().count()),
                     .burst = agreed.window,
                     .nics = nics};
  return receive_message(socket_, timeout_, "step", [&](const JsonField& message) {
    if (message.has("result")) report(result_in(message));
    std::optional<NetStep> step;
    JsonMembers members{&message};
    if (message.has("operation")) step_members(members, step.emplace(), most);
    return step;
  });
}

void Dialogue::send(const NetResult& result) {
  socket_.send(control_message("result", {{"result", to_json_text(result)}}), timeout_);
}

NetResult Dialogue::receive_result() {
  return receive_message(socket_, timeout_, "result", result_in);
}

void Dialogue::report(const Error& error) {
  const ExitStatus status = exit_status_of(error.code());
  try {
    socket_.send(
        control_message("error", {{"message", error.what()}, {"status", static_cast<int>(status)}}),
        1_s);
  } catch (const Unfinished&) {
    // The peer has gone, and `error` is still the thing to tell the user.
  }
}

void Dialogue::throw_if_peer_left() {
  if (!socket_.peer_hung_up()) return;
  // Its last words may give the reason. Reading past them throws.
  for (;;) receive_message(socket_, timeout_, "", [](const JsonField&) {});
}

}  // namespace fabricsim::netprobe
