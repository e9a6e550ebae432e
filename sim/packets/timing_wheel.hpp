#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <queue>
#include <tuple>
#include <vector>

#include "sim/large_vector.hpp"
#include "sim/packets/free_list.hpp"
#include "sim/packets/packet.hpp"

namespace fabricsim::packets {

/// An event queue for dates that are mostly a link's latency or less away (Varghese and Lauck,
/// 1987). Each slot of the wheel is a short sorted list, and what lies past the wheel's reach waits
/// in a heap. Events of one date keep their order.
template <class Event>
class TimingWheel {
 public:
  /// Events up to `reach` ahead cost no search, while there are about as many as `expected`.
  TimingWheel(Tick reach, std::size_t expected)
      : slots_(std::bit_ceil(std::clamp<std::size_t>(expected, 1 << 10, 1 << 18))),
        shift_(std::bit_width(static_cast<std::uint64_t>(reach) / slots_)) {}

  [[nodiscard]] bool empty() const { return near_ == 0 && far_.empty(); }

  /// `date` must not precede that of the last event taken.
  void push(Tick date, const Event& event) {
    if ((date >> shift_) - cursor_ >= static_cast<Tick>(slots_)) {
      far_.push({date, far_pushes_++, event});
      return;
    }
    Node& node = nodes_.take();
    node.date = date;
    node.event = event;
    ++near_;
    const std::size_t slot = slot_of(date >> shift_);
    Node*& tail = tails_[slot];
    if (tail == nullptr) {
      tail = node.next = &node;
      occupied_[slot / 64] |= std::uint64_t{1} << (slot % 64);
      return;
    }
    Node* before = tail;
    if (date >= tail->date) {
      tail = &node;
    } else {
      while (before->next->date <= date) before = before->next;
    }
    node.next = std::exchange(before->next, &node);
  }

  /// Takes the first event and sets `date` to its date, unless that is after `limit`.
  bool pop(Tick limit, Tick& date, Event& event) {
    const std::size_t slot = near_ == 0 ? 0 : first_slot();
    Node* const head = near_ == 0 ? nullptr : tails_[slot]->next;
    // Of two events with one date, a far one was pushed first.
    if (!far_.empty() && (head == nullptr || far_.top().date <= head->date)) {
      if (far_.top().date > limit) return false;
      date = far_.top().date;
      event = far_.top().event;
      far_.pop();
    } else {
      if (head == nullptr || head->date > limit) return false;
      date = head->date;
      event = head->event;
      unlink(*head, slot);
    }
    const Tick before = std::exchange(cursor_, date >> shift_);
    if (cursor_ / stride != before / stride) look_ahead();
    return true;
  }

 private:
  static constexpr Tick stride = 16;  ///< In slots

  struct alignas(32) Node {
    Node* next = nullptr;  ///< A slot's list is a circle
    Tick date = 0;
    Event event;
  };
  struct Far {
    Tick date;
    std::uint64_t serial;
    Event event;

    bool operator<(const Far& other) const {
      return std::tie(date, serial) > std::tie(other.date, other.serial);
    }
  };

  [[nodiscard]] std::size_t slot_of(Tick turn) const {
    return static_cast<std::size_t>(turn) & (slots_ - 1);
  }

  [[nodiscard]] std::size_t first_slot() const {
    const std::size_t slot = slot_of(cursor_);
    std::size_t word = slot / 64;
    std::uint64_t bits = occupied_[word] & (~std::uint64_t{0} << (slot % 64));
    while (bits == 0) bits = occupied_[word = (word + 1) & (slots_ / 64 - 1)];
    return word * 64 + std::countr_zero(bits);
  }

  /// A large run would spend most of its time waiting for memory. This asks for the nodes that are
  /// two strides ahead, and has the events that are one stride ahead ask for what they will need.
  void look_ahead() const {
    const auto for_each_tail = [&](Tick strides, auto visit) {
      const std::size_t first = slot_of((cursor_ / stride + strides) * stride);
      std::uint64_t bits = (occupied_[first / 64] >> (first % 64)) & ((1U << stride) - 1);
      for (; bits != 0; bits &= bits - 1) visit(*tails_[first + std::countr_zero(bits)]);
    };
    for_each_tail(2, [](const Node& node) { prefetch(node); });
    for_each_tail(1, [](const Node& node) {
      node.event.expect();
      prefetch(*node.next);
    });
  }

  void unlink(Node& head, std::size_t slot) {
    if (&head == tails_[slot]) {
      tails_[slot] = nullptr;
      occupied_[slot / 64] &= ~(std::uint64_t{1} << (slot % 64));
    } else {
      tails_[slot]->next = head.next;
    }
    nodes_.give_back(head);
    --near_;
  }

  std::size_t slots_;  ///< A power of two
  int shift_;          ///< A slot spans 2 to this power of ticks
  Tick cursor_ = 0;    ///< In slots since time zero
  std::vector<Node*> tails_ = std::vector<Node*>(slots_);
  std::vector<std::uint64_t> occupied_ = std::vector<std::uint64_t>(slots_ / 64);
  std::size_t near_ = 0;
  FreeList<Node> nodes_;
  std::priority_queue<Far> far_;
  std::uint64_t far_pushes_ = 0;
};

}  // namespace fabricsim::packets
