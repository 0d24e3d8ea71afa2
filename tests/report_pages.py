"""A report, open in Chromium."""

TOO_WIDE = """() => {
    document.querySelectorAll("details").forEach(each => each.open = true);
    return [document.documentElement, ...document.querySelectorAll("details")]
        .filter(each => each.scrollWidth > each.clientWidth).map(each => each.innerText.slice(0, 40));
}"""


class Page:
    def __init__(self, browser, path):
        self.page = page = browser.new_page(viewport={"width": 1000, "height": 700}, offline=True)
        self.url, self.asked_for, self.errors = path.as_uri(), [], []
        page.on("request", lambda request: self.asked_for.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("console", lambda message: self.errors.append(message.text))  # such as what its policy refused
        page.on("dialog", lambda dialog: self.errors.append(dialog.message) or dialog.dismiss())
        page.goto(self.url)

    def plot(self, title):
        return self.page.locator(f"xpath=//figure[figcaption='{title}']").first

    def move_to(self, plot, across, down):
        """Both are shares of the area inside its axes."""
        (area := plot.locator(".u-over")).scroll_into_view_if_needed()
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        box = area.bounding_box()
        self.page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=2)

    def point_at(self, plot, across, down=0.5):
        self.move_to(plot, across, down)
        return self.page.locator(".tip > *").all_text_contents()

    def drag(self, plot, start, end):
        self.move_to(plot, *start)
        self.page.mouse.down()
        self.move_to(plot, *end)
        self.page.mouse.up()

    def check_and_close(self):
        assert self.page.locator(".plot canvas").count() == self.page.locator(".plot").count() > 0
        self.page.set_viewport_size({"width": 685, "height": 700})  # 700 px, less a scroll bar
        self.page.wait_for_function(
            "() => [...document.querySelectorAll('.uplot')].every(each => each.offsetWidth < 685)"
        )
        assert self.page.evaluate(TOO_WIDE) == []
        assert (self.errors, self.asked_for) == ([], [self.url])
        self.page.close()
