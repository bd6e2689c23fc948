// Deploys the example beside this file as an inline program, which needs no language host.
import { LocalWorkspace } from "@pulumi/pulumi/automation";

async function main(stackName: string): Promise<void> {
  const stack = await LocalWorkspace.selectStack(
    { stackName, projectName: "l2-vip-ts", program: async () => ({ ...require("./index") }) },
    { workDir: "." },
  );
  const { outputs } = await stack.up({ onOutput: (text) => process.stdout.write(text) });
  console.log(`endpoint ${outputs.endpoints.value.kubernetes.external}`);
  console.log(`secret outputs ${Object.keys(outputs).filter((name) => outputs[name].secret).sort()}`);
}

main(process.argv[2]).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
