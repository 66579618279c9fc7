package features_test

import (
	"fmt"
	"io"

	"github.com/cucumber/godog"

	"github.com/xtxp/xtxp/features"
)

// In a test, give Options the Paths of your feature files and TestingT instead.
func ExampleSteps() {
	feature := "Feature: Layers\n" +
		"  @linked\n" +
		"  Scenario: A shape is restyled while it moves\n" +
		"    Given the document `<svg><g/><rect/></svg>`\n" +
		"    When Ana moves [1] into [0] at 0\n" +
		"    And Ben sets fill to `red` on [1]\n" +
		"    Then in the end everyone sees `<svg><g><rect fill=\"red\"/></g></svg>`\n"
	suite := godog.TestSuite{
		ScenarioInitializer: features.Steps,
		Options: &godog.Options{
			FeatureContents: []godog.Feature{{Name: "layers.feature", Contents: []byte(feature)}},
			Format:          "pretty",
			Strict:          true,
			Output:          io.Discard,
		},
	}
	if status := suite.Run(); status != 0 {
		fmt.Println("a scenario failed, with status", status)
		return
	}
	fmt.Println("every scenario passed")
	// Output: every scenario passed
}
