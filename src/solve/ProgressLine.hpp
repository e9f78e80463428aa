#pragma once

#include <memory>

#include "ESR_Observer.hpp"

namespace ESR {

// One line that is rewritten as the solve goes on. Silent unless the output is a terminal.
std::shared_ptr<Observer> makeProgressLine();

}  // namespace ESR
