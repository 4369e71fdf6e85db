// Streamlit runs this whenever the hits change, with no clean-up between.

const { Hits } = await import(`${location.origin}/frontend/hits.js`);

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".hits");
  if (JSON.stringify(data) !== JSON.stringify(root.hits?.data)) {
    root.hits?.close();
    root.hits = new Hits(root, data);
  }
  return () => {
    root.hits?.close();
    root.hits = null;
  };
}
