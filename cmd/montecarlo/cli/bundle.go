package cli

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/internal/prose"
	"montecarlo/sim/workflow"
)

func newBundleCommand(registry *catalogue.Catalogue) *cobra.Command {
	request := workflow.BundleRequest{ProgramName: getProgramName(), ProgramVersion: getVersion()}
	cmd := &cobra.Command{
		Use:   "bundle DIR --out FILE.zip",
		Short: "Write a study and all that its replay needs as one archive",
		Long: `Write one ZIP archive with the study's experiment, data files, scripts and stored
fits, the program's version, and the commands that report and replay it.

Unpacked anywhere, the archive is a study's directory.`,
		Example:           "  montecarlo bundle results/figure1 --out figure1.zip",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.StudyDirectory, err = findStudy(cmd, args[0]); err != nil {
				return err
			}
			// A user's own program holds estimators or systems that no release has.
			if build, ok := debug.ReadBuildInfo(); ok && build.Main.Path != "montecarlo" {
				if request.ExecutablePath, err = os.Executable(); err != nil {
					return err
				}
			}
			result, err := workflow.WriteBundle(request, registry)
			if err != nil {
				return err
			}
			stderr, counts := cmd.ErrOrStderr(), result.StatusCounts
			fmt.Fprintf(stderr, "Wrote %s, with %d of %s and %s. Its README.txt says how to replay it.\n",
				request.OutputPath, counts.Done+counts.Failed, prose.FormatCount(counts.Total(), "fit"), prose.FormatCount(result.InputCount, "input file"))
			if result.ExternalPrograms != nil {
				fmt.Fprintf(stderr, "A replay also needs %s at the same absolute path.\n", prose.FormatList(result.ExternalPrograms))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&request.OutputPath, "out", "", "the archive's `FILE`, ending in .zip")
	_ = cmd.MarkFlagRequired("out") // fails only for an unknown flag
	return cmd
}
