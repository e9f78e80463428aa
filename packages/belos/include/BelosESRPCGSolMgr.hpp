/// \file
/// The one header that an application includes.
#pragma once

#include "BelosESRPCGSolMgr_decl.hpp"
