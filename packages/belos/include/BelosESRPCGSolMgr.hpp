/// \file
/// The one header that an application includes. The library holds the instantiation.
#pragma once

#include "BelosESRPCGSolMgr_decl.hpp"
