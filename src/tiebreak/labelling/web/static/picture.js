// A row's picture, or the reason why it cannot be shown.
import { element } from "./dom.js";
import { post } from "./server.js";

const UNREADABLE = "This browser cannot read it, or it did not arrive. Reload the page to try again.";

const apology = (fault) => element("p", { className: "no-picture" }, `This picture cannot be shown. ${fault}`);

export function picture(row, { image, place, fault }) {
  if (!image) return apology(fault);
  const img = element("img", { src: image, alt: "The image to label" });
  img.onerror = async () => {
    const cause = await post("picture", { row, place }).then(
      (reply) => reply.fault || UNREADABLE,
      (error) => error.message,
    );
    img.replaceWith(apology(cause));
  };
  return img;
}
