esr_add_package(stratimikos SOURCES Stratimikos.cpp DEPENDS ESR::belos ESR_Stratimikos)
