// Each scalar has a Belos::SolverFactory of its own.
#pragma once

namespace ESR::ForDouble {
void addToBelosFactory();
}
namespace ESR::ForFloat {
void addToBelosFactory();
}
namespace ESR::ForComplex {
void addToBelosFactory();
}
