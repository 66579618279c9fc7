// Package features holds the Gherkin steps in which the behaviour of xtxp is
// written. STEPS.md lists them.
//
// The steps of a scenario only build a conformance vector, which runs after the
// last of them. So a scenario and its vector cannot say different things.
//
// [Steps] adds them to a godog suite of your own. [Compile] gives the vectors
// of a feature file, to write out or to run on another implementation.
package features
