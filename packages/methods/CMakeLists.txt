esr_add_interface(methods DEPENDS ESR::solver)
