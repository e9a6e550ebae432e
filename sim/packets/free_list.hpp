#pragma once

#include <deque>
#include <utility>

namespace fabricsim::packets {

/// Items that never move, and are reused through their own `next`, the most recent first.
template <class Item>
class FreeList {
 public:
  /// It holds whatever it held before.
  Item& take() {
    return free_ == nullptr ? items_.emplace_back() : *std::exchange(free_, free_->next);
  }
  void give_back(Item& item) { item.next = std::exchange(free_, &item); }

 private:
  std::deque<Item> items_;
  Item* free_ = nullptr;
};

}  // namespace fabricsim::packets
