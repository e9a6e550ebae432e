#include "sim/engine.hpp"

#include <array>

#include "core/lists.hpp"
#include "core/names.hpp"

namespace fabricsim {

std::span<const Engine> engines() {
  static const std::array all = {Engine::fast, Engine::stock, Engine::packet};
  return all;
}

Engine engine_named(std::string_view name) {
  return engines()[choose_name(name, mapped(engines(), &Engine::name))];
}

}  // namespace fabricsim
