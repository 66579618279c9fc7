// Package features holds the behaviour of xtxp as Gherkin scenarios. It has no
// code but its tests; README.md explains the steps.
package features
