#include "sim/engines/actors.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Semaphore.hpp>

#include "sim/engines/simgrid_engine.hpp"

namespace fabricsim {

class Actors::LiveActor final : public ActorContext {
 public:
  LiveActor(Actors& all, const Actor& body) : all_(all) {
    constexpr unsigned stack_kib = 1024;
    simgrid::s4u::Actor::init("actor", &simgrid_host())
        ->set_stacksize(stack_kib)
        ->start([this, &body] { live(body); });
  }

  [[nodiscard]] Duration now() const override { return all_.clock_.now(); }

  void sleep_for(Duration time) override {
    in_simgrid_kernel([&] {
      alarm = now() + time;
      all_.clock_.call_at(*alarm, [this] { wake(); });
    });
    asleep_->acquire();
  }

  std::uint32_t start(const Op& op) override {
    std::optional<std::uint32_t> index;
    in_simgrid_kernel([&] {
      try {
        index = all_.hooks_.start(op);
      } catch (const std::exception&) {
        throw_from_kernel(std::current_exception());
      }
    });
    if (!index) asleep_->acquire();
    return index.value_or(0);
  }

  void wait(std::uint32_t op) override {
    in_simgrid_kernel([&] {
      awaited = op;
      if (all_.hooks_.is_over(op)) wake();
    });
    asleep_->acquire();
  }

  void wake() {
    alarm.reset();
    awaited.reset();
    asleep_->release();
  }

  std::optional<Duration> alarm;
  std::optional<std::uint32_t> awaited;

 private:
  /// An exception that left an actor would abort the process, and the address sanitizer cannot
  /// unwind an actor's stack.
  void throw_from_kernel(const std::exception_ptr& error) {
    all_.clock_.call_at(now(), [error] { std::rethrow_exception(error); });
  }

  // The address sanitizer does not know about SimGrid's stacks.
  [[gnu::no_sanitize_address]] void live(const Actor& body) {
    std::exception_ptr error;
    try {
      body(*this);
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    in_simgrid_kernel([&] {
      if (error) return throw_from_kernel(error);
      all_.clock_.call_at(now(), [this, &all = all_] {
        std::erase_if(all.live_, [&](const auto& each) { return each.get() == this; });
        all.hooks_.one_returned();
      });
    });
  }

  Actors& all_;
  simgrid::s4u::SemaphorePtr asleep_ = simgrid::s4u::Semaphore::create(0);
};

Actors::Actors(std::span<const Actor> bodies, Clock& clock, Hooks hooks)
    : clock_(clock), hooks_(std::move(hooks)) {
  for (const Actor& body : bodies) live_.push_back(std::make_unique<LiveActor>(*this, body));
}

Actors::~Actors() {
  // After an error. SimGrid aborts if a semaphore is destroyed while an actor waits on it.
  for (const auto& actor : live_) actor->wake();
}

void Actors::op_done(std::uint32_t op) {
  for (const auto& actor : live_) {
    if (actor->awaited == op) actor->wake();
  }
}

std::optional<Duration> Actors::next_turn() const {
  std::optional<Duration> first;
  for (const auto& actor : live_) {
    if (actor->awaited) continue;
    const Duration turn = actor->alarm.value_or(clock_.now());
    first = std::min(turn, first.value_or(turn));
  }
  return first;
}

}  // namespace fabricsim
