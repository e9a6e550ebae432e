#include "hwprobe/net/control.hpp"

#include <array>
#include <charconv>
#include <chrono>
#include <thread>
#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>
#include <poll.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/names.hpp"

namespace fabricsim::netprobe {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using SocketError = boost::system::error_code;
using Deadline = std::chrono::steady_clock::time_point;

struct FrameHeader {
  std::array<char, 8> magic{'F', 'S', 'I', 'M', 'N', 'E', 'T', '\n'};
  std::uint32_t length = 0;
};

Deadline deadline_in(Duration span) {
  return std::chrono::steady_clock::now() + std::chrono::microseconds(std::llround(span / 1_us));
}

tcp::resolver::results_type resolve_address(asio::io_context& io, const std::string& address) {
  std::string host = address;
  std::string port = std::to_string(default_control_port);
  const std::size_t colon = address.rfind(':');
  if (colon != std::string::npos && (address.find(':') == colon || address[colon - 1] == ']')) {
    host = address.substr(0, colon);
    port = address.substr(colon + 1);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  std::uint16_t number = 0;
  const auto parsed = std::from_chars(port.data(), port.data() + port.size(), number);
  // The resolver would take a bare port for an IPv4 address.
  const bool has_host = host.find_first_not_of("0123456789") != std::string::npos;
  if (!has_host || parsed.ec != std::errc() || parsed.ptr != port.data() + port.size()) {
    throw InputError(fmt::format("found the address {}; expected HOST or HOST:PORT, such as {}:{}",
                                 in_quotes(address), "10.0.0.5", default_control_port));
  }
  SocketError error;
  auto found = tcp::resolver(io).resolve(host, port, tcp::resolver::numeric_service, error);
  if (error) throw InputError(fmt::format("cannot find {}: {}", in_quotes(host), error.message()));
  return found;
}

std::string ip_text(const asio::ip::address& ip) {
  const bool mapped = ip.is_v6() && ip.to_v6().is_v4_mapped();
  return mapped ? asio::ip::make_address_v4(asio::ip::v4_mapped, ip.to_v6()).to_string()
                : ip.to_string();
}

}  // namespace

struct ControlSocket::State {
  asio::io_context io;
  tcp::socket socket{io};
  std::string local_ip;
  std::string peer_ip;

  /// Runs the operation that `start` begins with the handler that it is given.
  template <class Start>
  SocketError await(Deadline deadline, Start start) {
    SocketError outcome;
    start([&outcome](SocketError error, const auto& /*result*/) { outcome = error; });
    io.restart();
    io.run_until(deadline);
    if (io.stopped()) return outcome;
    socket.close(outcome);
    io.run();
    return asio::error::timed_out;
  }

  void check(SocketError error, Duration allowed) const {
    if (error == asio::error::timed_out) {
      throw Unfinished(fmt::format("the peer at {} stalled for {}", peer_ip, to_text(allowed)));
    }
    if (error)
      throw Unfinished(fmt::format("the peer at {} has gone: {}", peer_ip, error.message()));
  }

  /// A connection that is already broken fails at its first read.
  void note_ends() {
    SocketError ignored;
    socket.set_option(tcp::no_delay(true), ignored);
    local_ip = ip_text(socket.local_endpoint(ignored).address());
    peer_ip = ip_text(socket.remote_endpoint(ignored).address());
  }
};

ControlSocket::ControlSocket(std::unique_ptr<State> state) : state_(std::move(state)) {
  state_->note_ends();
}
ControlSocket::ControlSocket(ControlSocket&& other) noexcept = default;
ControlSocket::~ControlSocket() = default;

ControlSocket ControlSocket::connect(const std::string& address, Duration deadline) {
  constexpr std::chrono::milliseconds pause(100);
  auto state = std::make_unique<State>();
  const auto targets = resolve_address(state->io, address);
  const Deadline end = deadline_in(deadline);
  while (const SocketError error = state->await(
             end, [&](auto done) { asio::async_connect(state->socket, targets, done); })) {
    if (std::chrono::steady_clock::now() + 2 * pause >= end) {
      throw Unfinished(
          fmt::format("cannot connect to {} within {}: {}; start probe net --listen there", address,
                      to_text(deadline), error.message()));
    }
    std::this_thread::sleep_for(pause);
  }
  return ControlSocket(std::move(state));
}

void ControlSocket::send(std::string_view message, Duration deadline) {
  const FrameHeader header{.length = htonl(static_cast<std::uint32_t>(message.size()))};
  const std::array frame{asio::buffer(&header, sizeof header),
                         asio::buffer(message.data(), message.size())};
  const auto write = [&](auto done) { asio::async_write(state_->socket, frame, done); };
  state_->check(state_->await(deadline_in(deadline), write), deadline);
}

std::string ControlSocket::receive(Duration deadline) {
  const Deadline end = deadline_in(deadline);
  const auto fill = [&](void* data, std::size_t size) {
    const auto read = [&](auto done) {
      asio::async_read(state_->socket, asio::buffer(data, size), done);
    };
    state_->check(state_->await(end, read), deadline);
  };
  FrameHeader header;
  fill(&header, sizeof header);
  if (header.magic != FrameHeader().magic) {
    throw Unfinished(fmt::format("the peer at {} is not a fabricsim probe", peer_ip()));
  }
  const std::size_t length = ntohl(header.length);
  if (length > longest_control_message) {
    throw Unfinished(fmt::format("the peer at {} announced {} bytes; the limit is {}", peer_ip(),
                                 length, longest_control_message));
  }
  std::string message(length, '\0');
  fill(message.data(), length);
  return message;
}

bool ControlSocket::peer_hung_up() {
  pollfd watch{state_->socket.native_handle(), POLLRDHUP, 0};
  return poll(&watch, 1, 0) > 0;
}

const std::string& ControlSocket::local_ip() const { return state_->local_ip; }
const std::string& ControlSocket::peer_ip() const { return state_->peer_ip; }

struct ControlListener::State {
  asio::io_context io;
  tcp::acceptor acceptor{io};
};

ControlListener::ControlListener(const std::string& address) : state_(std::make_unique<State>()) {
  try {
    state_->acceptor = {state_->io, resolve_address(state_->io, address).begin()->endpoint()};
  } catch (const boost::system::system_error& error) {
    throw InputError(fmt::format("cannot listen on {}: {}", address, error.code().message()));
  }
}

ControlListener::~ControlListener() = default;

std::string ControlListener::address() const {
  const tcp::endpoint own = state_->acceptor.local_endpoint();
  const std::string ip = own.address().to_string();
  return fmt::format("{}:{}", own.address().is_v6() ? "[" + ip + "]" : ip, own.port());
}

ControlSocket ControlListener::accept() {
  auto connection = std::make_unique<ControlSocket::State>();
  state_->acceptor.accept(connection->socket);
  return ControlSocket(std::move(connection));
}

}  // namespace fabricsim::netprobe
