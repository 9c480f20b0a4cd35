package cases

// trespass adds a call with missing or wrong credentials.
func (g *generator) trespass() { g.add(Step{Do: Trespass, Flaw: g.flaw(66, Trespass)}) }
