#include "hwprobe/net/exchange.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "core/random.hpp"

namespace fabricsim::netprobe {
namespace {

/// Past this, messages in flight share slots. They hold the same bytes, so the check still works.
constexpr Bytes roomiest_slot_area = 64_MiB;

}  // namespace

BufferLayout::BufferLayout(Bytes largest_size, int window)
    : largest(static_cast<std::size_t>(largest_size.count())),
      slot_area(static_cast<std::size_t>(
          std::max(largest_size, std::min(window * largest_size, roomiest_slot_area)).count())) {}

Exchange::Exchange(Endpoint& endpoint, BufferLayout layout, const NetStep& step, std::size_t lane,
                   bool answering)
    : endpoint_(&endpoint),
      layout_(layout),
      step_(step),
      outgoing_{step.size, step.burst, mix(step.seed, 2 * lane)},
      incoming_{step.answer_size, 1, mix(step.seed, 2 * lane + 1)} {
  if (answering) std::swap(outgoing_, incoming_);
}

void Exchange::prepare() {
  const NetMemory& memory = endpoint_->memory();
  memory.write(0, test_pattern(outgoing_.seed, outgoing_.size));
  const std::vector<std::byte> wrong = inverted(test_pattern(incoming_.seed, incoming_.size));
  for (int slot = 0; slot < slot_count(incoming_); ++slot) {
    memory.write(slot_offset(incoming_, slot), wrong);
  }
}

void Exchange::lead() {
  for (int round = 0; round < step_.rounds; ++round) {
    expect();
    transmit();
    // A send may complete before it leaves; only the answer shows that it arrived.
    endpoint_->await_arrivals(1);
    endpoint_->await_departures();
  }
}

void Exchange::answer() {
  expect();
  for (long left = long{step_.rounds} * step_.repeats; left > 0; --left) {
    endpoint_->await_arrivals(incoming_.count);
    if (left > 1) expect();
    transmit();
  }
  endpoint_->await_departures();
}

void Exchange::verify() const {
  const std::vector<std::byte> expected = test_pattern(incoming_.seed, incoming_.size);
  std::vector<std::byte> found(incoming_.size);
  for (int slot = 0; slot < slot_count(incoming_); ++slot) {
    endpoint_->memory().read(slot_offset(incoming_, slot), found);
    if (const auto wrong = first_difference(found, expected)) {
      throw std::runtime_error(fmt::format("corrupt data on {}: byte {} of a {} of {} bytes",
                                           endpoint_->nic().name, *wrong, name_of(step_.operation),
                                           incoming_.size));
    }
  }
}

int Exchange::slot_count(const Burst& burst) const {
  return static_cast<int>(
      std::min(layout_.slot_area / burst.size, static_cast<std::size_t>(burst.count)));
}

std::size_t Exchange::slot_offset(const Burst& burst, int message) const {
  return layout_.largest + static_cast<std::size_t>(message % slot_count(burst)) * burst.size;
}

void Exchange::expect() {
  if (step_.operation == NetOperation::write) return;
  for (int message = 0; message < incoming_.count; ++message) {
    endpoint_->post_receive(slot_offset(incoming_, message), incoming_.size);
  }
}

void Exchange::transmit() {
  for (int message = 0; message < outgoing_.count; ++message) {
    if (step_.operation == NetOperation::send) {
      endpoint_->send(outgoing_.size);
    } else {
      endpoint_->write(outgoing_.size, slot_offset(outgoing_, message));
    }
  }
}

}  // namespace fabricsim::netprobe
