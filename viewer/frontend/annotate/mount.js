// Streamlit runs this on every rerun. The workbench is kept for as long as it has the same job.

const { Workbench } = await import(`${location.origin}/frontend/annotate/workbench.js`);

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".workbench");
  if (root.workbench?.job.id !== data.id) {
    root.workbench?.close();
    root.workbench = new Workbench(root, data);
  }
  return () => {
    root.workbench?.close();
    root.workbench = null;
  };
}
